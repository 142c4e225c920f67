/* From one message of pgoutput to the sink. */
#include <string.h>

#include "db/postgres/log_feed.h"

/* A commit that is sent this late is part of a backlog. */
enum { BEHIND_US = 50000 };

/* Has the source record what changed unannounced, and reads that. */
static int
inform(struct log *log, uint32_t relid, struct jrn_error *err)
{
	struct pg_relations *relations = &log->changes.relations;
	const struct pg_capture *capture = &log->changes.capture;

	if (pg_flush_log(capture->pg, &log->informed, err) < 0 ||
	    pg_mend_all(capture, PG_MEND_NEEDED, err) < 0 ||
	    pg_states_read_late(relations, capture, err) < 0)
		return err->code;
	if (pg_state_at(pg_relation_find(relations, relid), 0) != NULL)
		return JRN_OK;
	return pg_states_read(relations, capture, relid, err);
}

/* An update has no old row if it left the replica identity as it was. */
static int
take_row(struct log *log, enum jrn_entry_type type, struct jrn_error *err)
{
	const struct pgoutput_message *m = &log->sender.message;
	struct pg_row_change change = {.type = type,
	    .relid = m->relid,
	    .place = m->lsn,
	    .old = m->has_old ? &m->old : &m->new,
	    .new = type != JRN_DL ? &m->new : &m->old,
	    .informed = m->lsn < log->informed};
	int rc;

	if (m->relid == log->structure)
		return type == JRN_PT
		    ? pg_changes_structure(&log->changes, &m->new, err)
		    : JRN_OK;
	if ((rc = pg_changes_row(&log->changes, &change, err)) != JRN_END ||
	    (rc = inform(log, m->relid, err)) < 0)
		return rc;
	change.informed = true;
	return pg_changes_row(&log->changes, &change, err);
}

/* The server describes a relation again after any change to it.  A rewrite, or
 * a column dropped and added, leaves that description as it was. */
int
pg_log_take_relation(struct log *log, struct jrn_error *err)
{
	const struct pgoutput_message *m = &log->sender.message;
	struct pg_changes *changes = &log->changes;

	if (strcmp(m->schema, "jrn") == 0 &&
	    strcmp(m->name, "structure") == 0) {
		log->structure = m->relid;
		return JRN_OK;
	}
	if (pg_mend_columns(&changes->capture, m->relid, err) < 0 ||
	    pg_states_read_late(&changes->relations, &changes->capture, err) <
		0 ||
	    pg_sender_keep_alive(&log->sender, err) < 0)
		return err->code;
	return pg_relation_describe(&changes->relations, m, err);
}

static struct jrn_txn
txn_of(const struct log *log)
{
	return (struct jrn_txn){.id = log->xid,
	    .user = "",
	    .time = log->sender.message.time,
	    .pos = pg_lsn_pos(log->sender.message.lsn),
	    .resume = ""};
}

void
pg_log_hear(struct log *log, uint64_t lsn)
{
	if (lsn > log->heard)
		log->sender.received = log->heard = lsn;
}

static int
take_begin(struct log *log, uint64_t limit, struct jrn_error *err)
{
	const struct pgoutput_message *m = &log->sender.message;
	struct jrn_txn txn;

	pg_log_hear(log, m->lsn);
	if ((log->holds_begin = m->lsn >= limit))
		return JRN_OK;
	format_int(log->xid, &(struct jrn_value){.kind = JRN_INT, .i = m->xid});
	log->in_txn = true;
	log->begun = (struct pg_landmark){m->lsn, m->time};
	log->messages = 0;
	log->behind = m->time < m->sent - BEHIND_US;
	txn = txn_of(log);
	return sink_begin(log->changes.sink, &txn, err);
}

static int
take_commit(struct log *log, struct jrn_error *err)
{
	struct jrn_txn txn = txn_of(log);

	pg_landmark_put(&log->landmark, log->resume, &txn);
	log->in_txn = false;
	log->time = txn.time;
	if (txn.time > log->last_commit)
		log->last_commit = txn.time;
	pg_log_hear(log, txn.pos.low);
	return sink_commit(log->changes.sink, &txn, false, err);
}

int
pg_log_take_message(struct log *log, uint64_t limit, struct jrn_error *err)
{
	const struct pgoutput_message *m = &log->sender.message;

	if (m->kind != PGOUTPUT_KEEPALIVE && m->kind != PGOUTPUT_STRAY &&
	    log->in_txn == (m->kind == PGOUTPUT_BEGIN))
		return jrn_fail(err, JRN_EDATA,
		    "%s sent a replication message out of turn",
		    log->changes.capture.pg->label);
	if (pgoutput_is_change(m))
		log->landmark = log->begun;
	switch (m->kind) {
	case PGOUTPUT_KEEPALIVE:
		if (!log->in_txn)
			pg_log_hear(log, m->lsn);
		return m->wants_reply ? pg_sender_tell(&log->sender, false, err)
				      : JRN_OK;
	case PGOUTPUT_BEGIN:
		return take_begin(log, limit, err);
	case PGOUTPUT_COMMIT:
		return take_commit(log, err);
	case PGOUTPUT_RELATION:
		return pg_log_take_relation(log, err);
	case PGOUTPUT_INSERT:
		return take_row(log, JRN_PT, err);
	case PGOUTPUT_UPDATE:
		return take_row(log, JRN_UP, err);
	case PGOUTPUT_DELETE:
		return take_row(log, JRN_DL, err);
	case PGOUTPUT_TRUNCATE:
		return pg_changes_truncated(&log->changes, m, err);
	case PGOUTPUT_APPLIED:
		sink_set_applied(log->changes.sink, true);
		break;
	default:
		break;
	}
	return JRN_OK;
}
