/* Running the command.  It gets a process group of its own, so that all of a
 * pipeline can be ended.  It shares the spool's offset with us, which tells a
 * slow reader from one that hangs. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/system.h"
#include "feed/feeder.h"

enum {
	LONGEST_NAP_MS = 50,
	GRACE_MS = 2000,
	EXIT_TRY_AGAIN = 75,
	EXIT_NOT_RUNNABLE = 126,
	EXIT_NOT_FOUND = 127
};

extern char **environ;

/* A signal that we ignore would stay ignored in the command. */
static int
spawn_with(
    const posix_spawn_file_actions_t *actions, const char *command, pid_t *pid)
{
	char *const argv[] = {
	    (char *)"sh", (char *)"-c", (char *)command, NULL};
	posix_spawnattr_t attributes;
	sigset_t ignored;
	int fault = posix_spawnattr_init(&attributes);

	if (fault != 0)
		return fault;
	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	if ((fault = posix_spawnattr_setsigdefault(&attributes, &ignored)) ==
		0 &&
	    (fault = posix_spawnattr_setflags(&attributes,
		 POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP)) == 0)
		fault = posix_spawn(
		    pid, "/bin/sh", actions, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	return fault;
}

static int
spawn(const char *command, int input, pid_t *pid, struct jrn_error *err)
{
	posix_spawn_file_actions_t actions;
	int fault = posix_spawn_file_actions_init(&actions);

	/* Were it ignored, there would be no exit status to wait for. */
	(void)signal(SIGCHLD, SIG_DFL);
	if (fault == 0) {
		if ((fault = posix_spawn_file_actions_adddup2(
			 &actions, input, STDIN_FILENO)) == 0)
			fault = spawn_with(&actions, command, pid);
		posix_spawn_file_actions_destroy(&actions);
	}
	if (fault == 0)
		return JRN_OK;
	return jrn_fail(
	    err, JRN_EAGAIN, "cannot start /bin/sh: %s", strerror(fault));
}

/* Waits about so long.  It leaves the child unreaped, so that the group's
 * number cannot pass to another. */
static bool
has_ended(pid_t pid, int64_t ms, siginfo_t *end)
{
	const int64_t began_ms = clock_steady_ms();

	for (;;) {
		const int64_t waited_ms = clock_steady_ms() - began_ms;

		end->si_pid = 0;
		if (waitid(P_PID, (id_t)pid, end,
			WEXITED | WNOHANG | WNOWAIT) == 0 &&
		    end->si_pid != 0)
			return true;
		if (waited_ms >= ms)
			return false;
		(void)poll(NULL, 0, 1 + (int)(waited_ms / 8));
	}
}

/* A command that is about to end may still do so, when we are told to stop. */
static int
watch(pid_t pid, const struct spool *input, int64_t patience_ms, siginfo_t *end,
    struct jrn_error *err)
{
	int64_t moved_ms = clock_steady_ms();
	uint64_t offset = 0;

	while (!has_ended(pid, LONGEST_NAP_MS, end)) {
		if (stop_requested())
			return has_ended(pid, GRACE_MS, end) ? JRN_OK
							     : stop_error(err);
		if (spool_offset(input) != offset) {
			offset = spool_offset(input);
			moved_ms = clock_steady_ms();
		} else if (patience_ms > 0 &&
		    clock_steady_ms() - moved_ms >= patience_ms) {
			jrn_fail(err, JRN_EAGAIN,
			    "the command has neither read nor ended for %g s, "
			    "and was killed",
			    (double)patience_ms / 1000);
			return jrn_hint(err,
			    "See what it waits for, or give a longer "
			    "--timeout.");
		}
	}
	return JRN_OK;
}

static int
judge(const siginfo_t *end, struct jrn_error *err)
{
	const int status = end->si_status;

	if (end->si_code == CLD_EXITED && status == 0)
		return JRN_OK;
	if (stop_requested())
		return stop_error(err);
	if (end->si_code != CLD_EXITED)
		jrn_fail(
		    err, JRN_EDATA, "the command died of signal %d", status);
	else
		jrn_fail(err, JRN_EDATA, "the command exited with %d", status);
	if (end->si_code == CLD_EXITED && status == EXIT_TRY_AGAIN)
		err->code = JRN_EAGAIN;
	if (end->si_code == CLD_EXITED &&
	    (status == EXIT_NOT_RUNNABLE || status == EXIT_NOT_FOUND))
		err->code = JRN_EUSAGE;
	return jrn_hint(
	    err, "Mend the command or what it writes to, and run this again.");
}

int
child_run(const char *command, const struct spool *input, int64_t patience_ms,
    struct jrn_error *err)
{
	siginfo_t end = {0};
	pid_t pid = 0;
	int rc;

	if (spool_seek(input, 0, err) < 0 ||
	    spawn(command, input->fd, &pid, err) < 0)
		return err->code;
	if ((rc = watch(pid, input, patience_ms, &end, err)) < 0) {
		(void)kill(-pid, SIGTERM);
		(void)has_ended(pid, GRACE_MS, &end);
		(void)kill(-pid, SIGKILL);
	}
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	return rc < 0 ? rc : judge(&end, err);
}
