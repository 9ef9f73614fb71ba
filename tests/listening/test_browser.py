"""Chromium on a slow link, used as crowd workers use it. Every listener here is simulated."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.listening.support import create_server, export_table

pytestmark = pytest.mark.system
LATENCY_SECONDS = 0.2
TIMEOUT_MILLISECONDS = 15_000


@contextmanager
def run_in_thread(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        yield server.server_address[1]
        server.shutdown()


def forward_bytes(source, destination, delay_seconds):
    with suppress(OSError):
        while data := source.recv(1 << 20):
            time.sleep(delay_seconds)
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)


@pytest.fixture
def url(spoken):
    """A two-page `mos` test behind a TCP proxy that delays its responses."""
    server = make_server(
        "127.0.0.1", 0, create_server(spoken, "mos", systems=["secret_one"]), threaded=True
    )
    with run_in_thread(server) as server_port:

        class DelayingProxy(socketserver.BaseRequestHandler):
            def handle(self):
                with socket.create_connection(("127.0.0.1", server_port)) as upstream:
                    arguments = self.request, upstream, 0
                    threading.Thread(target=forward_bytes, args=arguments, daemon=True).start()
                    forward_bytes(upstream, self.request, LATENCY_SECONDS)

        with run_in_thread(
            socketserver.ThreadingTCPServer(("127.0.0.1", 0), DelayingProxy)
        ) as port:
            yield f"http://127.0.0.1:{port}/"


@pytest.fixture
def page(browser):
    context = browser.new_context()
    context.set_default_timeout(TIMEOUT_MILLISECONDS)
    return context.new_page()


def expect_heading(frame, text):
    expect(frame.locator("h1")).to_have_text(text, timeout=TIMEOUT_MILLISECONDS)


def start_test(page, link):
    page.goto(link)
    expect_heading(page, "Listening test")
    page.click("button")
    expect_heading(page, "Page 1 of 2")


def choose_answers(frame, value):
    frame.wait_for_load_state()
    frame.eval_on_selector_all(f"[type=radio][value='{value}']", "all => all.map(e => e.click())")


def play_clips(frame):
    for player in frame.locator("audio").all():
        player.press("Space")
        frame.wait_for_function("player => player.ended", arg=player.element_handle())


def answer_page(frame, value, next_heading):
    choose_answers(frame, value)
    play_clips(frame)
    frame.click("button")
    expect_heading(frame, next_heading)


def read_values_by_worker():
    table = export_table("mos", "--with-ids").query("question in ['naturalness', '']")
    return table.groupby("worker")["value"].agg(list).to_dict()


def test_each_worker_in_a_shared_browser_has_a_session_and_a_code(page, url):
    start_test(page, f"{url}?PROLIFIC_PID=a")
    answer_page(page, 1, "Page 2 of 2")
    start_test(page, f"{url}?PROLIFIC_PID=b")
    answer_page(page, 4, "Page 2 of 2")
    answer_page(page, 5, "Thank you")
    code = page.inner_text("#code")
    page.goto(f"{url}?PROLIFIC_PID=a")
    answer_page(page, 2, "Thank you")
    assert page.inner_text("#code") != code
    assert read_values_by_worker() == {"a": ["1.0", "2.0"], "b": ["4.0", "5.0"]}


def test_double_tap_on_start_or_next_counts_once(page, url):
    tap_twice = "button => { button.click(); setTimeout(() => button.click(), 100); }"
    for query in ("", "?worker=w"):
        page.context.clear_cookies()
        page.goto(url + query)
        page.eval_on_selector("button", tap_twice)
        expect_heading(page, "Page 1 of 2")
    choose_answers(page, 3)
    play_clips(page)
    page.eval_on_selector("button", tap_twice)
    expect_heading(page, "Page 2 of 2")
    assert not page.locator("#notice").count()
    assert read_values_by_worker() == {"": [""], "w": ["3.0"]}


@pytest.mark.parametrize("sandbox", ["", 'sandbox="allow-forms allow-scripts"'])
def test_cross_site_iframe_completes_the_test_across_a_reload(page, url, sandbox):
    """The sandbox denies the iframe every cookie and all storage; the assignment id remains."""
    link = f"{url}?workerId=w" + ("&assignmentId=a" if sandbox else "")

    class Platform(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe {sandbox} width=700 height=900 src="{link}">'.encode())

    with run_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), Platform)) as port:
        for value, heading, next_heading in [
            (2, "Page 1 of 2", "Page 2 of 2"),
            (3, "Page 2 of 2", "Thank you"),
        ]:
            if sandbox:
                page.context.clear_cookies()
            page.goto(f"http://localhost:{port}/")
            frame = page.frames[1]
            if frame.inner_text("button") == "Start":
                frame.click("button")
            expect_heading(frame, heading)
            answer_page(frame, value, next_heading)
    assert read_values_by_worker() == {"w": ["2.0", "3.0"]}


def test_back_carries_no_answer_to_the_next_clip(page, url):
    start_test(page, url)
    page.fill("textarea", "about the first clip")
    answer_page(page, 5, "Page 2 of 2")
    page.wait_for_load_state()
    page.go_back()
    expect_heading(page, "Page 2 of 2")
    page.wait_for_timeout(300)  # Chromium restores forms after the load event
    assert page.locator("input:checked").count() == 0
    assert page.input_value("textarea") == ""


def test_failed_clip_can_be_loaded_again_without_losing_answers(page, url):
    page.route("**/audio/0/1*", lambda route: route.abort())
    start_test(page, url)
    message = page.get_by_role("alert").filter(has_text="did not load")
    expect(message).to_have_count(1)
    choose_answers(page, 4)
    page.unroute("**/audio/0/1*")
    message.get_by_role("link").click()
    expect(message).to_have_count(0)
    play_clips(page)
    page.click("button")
    expect_heading(page, "Page 2 of 2")
    assert read_values_by_worker() == {"": ["4.0"]}


def test_lost_cookie_loses_neither_the_page_nor_the_session(page, url):
    start_test(page, f"{url}?worker=w")
    choose_answers(page, 2)
    play_clips(page)
    page.context.clear_cookies()
    page.click("button")
    expect_heading(page, "Page 2 of 2")
    page.wait_for_load_state()
    page.context.clear_cookies()
    page.goto(f"{url}?worker=w")
    page.click("button")
    expect_heading(page, "Page 2 of 2")


def test_second_tab_is_told_that_its_answers_were_not_saved(page, url):
    start_test(page, url)
    second_tab = page.context.new_page()
    second_tab.goto(url)
    answer_page(page, 1, "Page 2 of 2")
    answer_page(second_tab, 5, "Page 2 of 2")
    expect(second_tab.get_by_role("alert")).to_contain_text("Page 1 was already saved")
    answer_page(second_tab, 3, "Thank you")
    assert read_values_by_worker() == {"": ["1.0", "3.0"]}
