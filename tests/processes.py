"""Child processes that start quickly, for tests that send signals or set resource limits."""

import multiprocessing
import os
import resource
import signal
import sys

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["affetto.cli.main", "affetto.voice.matcha", "affetto.voice.voice"])
TIMEOUT_SECONDS = 120


def start_command(arguments, log_path, max_file_bytes=None, ignored_signal=None):
    """Start `affetto ARGUMENTS` through its entry point. Its output goes to `log_path`."""
    arguments = [os.fspath(argument) for argument in arguments]
    process = CONTEXT.Process(
        target=_run_command, args=(arguments, log_path, max_file_bytes, ignored_signal), daemon=True
    )
    process.start()
    return process


def wait_for_exit(process):
    """Return the exit status of `process`, or kill it and fail after the timeout."""
    process.join(TIMEOUT_SECONDS)
    if process.exitcode is None:
        process.kill()
        raise TimeoutError(f"{process.name} did not exit")
    return process.exitcode


def _run_command(arguments, log_path, max_file_bytes, ignored_signal):
    from affetto.cli.main import main
    from affetto.text.phonemes import to_phonemes

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN if number == ignored_signal else signal.SIG_DFL)
    with open(log_path, "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.stdout.reconfigure(errors="strict")  # as in any UTF-8 locale but C.UTF-8
    if max_file_bytes:
        to_phonemes("Hi.")  # phonemizer first copies espeak's library, which is over the limit
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    sys.argv = ["affetto", *arguments]
    main()
