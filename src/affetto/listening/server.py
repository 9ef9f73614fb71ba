"""The pages that listeners see. No URL or header names a system."""

import io
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import waitress
from flask import Flask, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from affetto.errors import AffettoError
from affetto.listening.sessions import (
    MTURK_PREVIEW_ASSIGNMENT,
    TOKEN,
    Session,
    SessionFinder,
    create_token,
    get_assignment,
    get_worker,
)
from affetto.listening.settings import Card, get_audio_path
from affetto.listening.store import Store
from affetto.listening.trials import players, trials_for

ASSETS = Path(__file__).parents[1] / "assets"
LARGEST_REQUEST = 64_000
UNKNOWN_SESSION = (
    "This browser no longer has your session, so this page was not saved. Your earlier pages are "
    "saved. Open the link that you were given again."
)
WORKER_IN_USE = (
    "Your id has begun this test in another browser, and its answers are saved. Continue there. If "
    "you cannot, ask the researcher to release your id, then press Start to continue here."
)
SERVER_ERROR = "The server had an error. Your earlier pages are saved. Reload to try again."


class ListeningViews:
    def __init__(self, test_directory: Path) -> None:
        self._directory = test_directory.absolute()
        self._card = Card.of(test_directory)
        _check_servable(test_directory, self._card)
        self._store = Store(self._directory)
        self._store.create_tables()
        self._sessions = SessionFinder(self._store, self._card, test_directory.name)

    def show_page(self) -> ResponseReturnValue:
        worker = get_worker(request.args)
        assignment = get_assignment(request.args)
        if assignment == MTURK_PREVIEW_ASSIGNMENT or "new" in request.args:
            return self._render_start_page(worker, assignment)
        if session := self._sessions.find_session(worker):
            notice = ""
            if conflict_page := request.args.get("conflict", type=int):
                notice = (
                    f"Page {conflict_page} was already saved with other answers, perhaps from "
                    "another tab. Those were kept, and the ones you just sent were not."
                )
            return self._render_session_page(session, notice)
        if "session" in request.args and not worker:
            abort(403, UNKNOWN_SESSION)
        return self._render_start_page(worker, assignment)

    def start_test(self) -> ResponseReturnValue:
        """The start page supplies the token, so that sending it twice starts one session."""
        worker = get_worker(request.form)
        assignment = get_assignment(request.form)
        token = request.form.get("session", "")
        session = self._sessions.load_session(token)
        if not TOKEN.fullmatch(token) or (session and session.listener.worker != worker):
            token = create_token()
        if "new" not in request.values and (known := self._sessions.find_cookie_session(worker)):
            token = known.token
        if not self._store.start_session(
            token, worker, assignment, partial(trials_for, self._card)
        ):
            return self._render_start_page(worker, assignment, WORKER_IN_USE), 409
        return self._redirect_to_session(token)

    def save_page(self) -> ResponseReturnValue:
        session = self._sessions.find_session() or abort(403, UNKNOWN_SESSION)
        listener = session.listener
        trial = request.form.get("trial", -1, int)
        if not 0 <= trial <= min(len(listener.answers), len(listener.trials) - 1):
            notice = "That page was out of order, and was not saved. Continue from here."
            return self._render_session_page(session, notice), 400
        choices = {
            f"{index}.{question.name}": question.choices
            for index, player in enumerate(players(self._card, listener.trials[trial]))
            for question in player.questions
        }
        answers = {field: request.form.get(field, "") for field in choices}
        if any(answer not in choices[field] for field, answer in answers.items()):
            notice = "That page was not saved. Answer every question."
            return self._render_session_page(session, notice), 400
        comment = request.form.get("comment", "").strip()
        if self._store.save_answers(session.token, listener.number, trial, answers, comment):
            return self._redirect_to_session(session.token)
        return self._redirect_to_session(session.token, conflict=trial + 1)

    def send_audio(self, trial: int, index: int) -> ResponseReturnValue:
        trials = (self._sessions.find_session() or abort(403, UNKNOWN_SESSION)).listener.trials
        if trial >= len(trials) or index >= len(trials[trial].systems):
            abort(404)
        item, systems, _ = trials[trial]
        path = get_audio_path(self._directory, self._card.items[item].stimuli[systems[index]])
        # From memory, so that no header has the file's name or mtime.
        return send_file(io.BytesIO(path.read_bytes()), "audio/wav", download_name="clip.wav")

    def _render_start_page(
        self, worker: str | None, assignment: str | None, notice: str = ""
    ) -> str:
        return render_template(
            "listen.html",
            notice=notice,
            total=len(trials_for(self._card, 0)),
            token=create_token(),
            worker=worker or "",
            assignment=assignment or "",
            storage_key=self._sessions.get_storage_key(worker),
            is_preview=assignment == MTURK_PREVIEW_ASSIGNMENT,
            is_new_listener="new" in request.values,
        )

    def _render_session_page(self, session: Session, notice: str) -> Response:
        listener = session.listener
        trial = len(listener.answers)
        is_from_bare_url = "session" not in request.values and not get_worker(request.args)
        html = render_template(
            "listen.html",
            notice=notice,
            token=session.token,
            storage_key=self._sessions.get_storage_key(listener.worker),
            may_be_another_person=not listener.worker or is_from_bare_url,
            trial=trial,
            total=len(listener.trials),
            code=listener.code if listener.is_finished else None,
            players=None if listener.is_finished else players(self._card, listener.trials[trial]),
        )
        response = Response(html)
        self._sessions.set_cookies(response, session.token)
        return response

    def _redirect_to_session(self, token: str, **query: int) -> Response:
        location = f"./?{urlencode({'session': token, **query})}"
        response = Response(status=303, headers={"Location": location})
        self._sessions.set_cookies(response, token)
        return response


def _check_servable(test_directory: Path, card: Card) -> None:
    if not card.items:
        raise AffettoError(
            f"{test_directory.name} holds imported ratings, and has no audio to serve."
        )
    for item in card.items:
        for stimulus in item.stimuli.values():
            if not (path := get_audio_path(test_directory, stimulus)).is_file():
                raise AffettoError(
                    f"{path} is missing. Restore it from a backup, or build a test under a new name."
                )


def _render_error(error: HTTPException) -> ResponseReturnValue:
    message = SERVER_ERROR if error.code == 500 else error.description
    html = render_template("listen.html", notice=message, status=error.code)
    return html, error.code or 500


def _add_headers(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"  # a URL shows another page after each answer
    response.headers["Referrer-Policy"] = "no-referrer"  # a URL holds the session token
    return response


def application(folder: Path) -> Flask:
    views = ListeningViews(folder)
    app = Flask(__name__, static_folder=None, template_folder=ASSETS)
    app.get("/")(views.show_page)
    app.post("/start")(views.start_test)
    app.post("/answer")(views.save_page)
    app.get("/audio/<int:trial>/<int:index>")(views.send_audio)
    app.register_error_handler(HTTPException, _render_error)
    app.after_request(_add_headers)
    return app


def serve(folder: Path, host: str, port: int) -> None:
    app = application(folder)
    try:
        server = waitress.create_server(
            app,
            host=host,
            port=port,
            threads=8,
            connection_limit=1000,
            asyncore_use_poll=True,
            max_request_body_size=LARGEST_REQUEST,
        )
    except (OSError, ValueError) as error:
        raise AffettoError(
            f"Cannot listen on {host}:{port} ({error}). Change --host or --port."
        ) from error
    print(
        f"Listeners open http://{host}:{getattr(server, 'effective_port', port)}/ . Ctrl+C stops it.",
        flush=True,
    )
    server.run()
