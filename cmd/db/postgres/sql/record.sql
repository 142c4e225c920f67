DECLARE
	op "char" := TG_OP::"char";
	-- Not a cast, behind which a table's owner can put a function of their own.
	old_row text := concat(OLD);
	new_row text := concat(NEW);
BEGIN
	INSERT INTO jrn.dd_journal (relid, op, old_tid, new_tid, old_row, new_row)
	VALUES (TG_RELID, op, OLD.ctid, NEW.ctid, old_row, new_row);
	RETURN NULL;
END
