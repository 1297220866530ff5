"""The player and the playground, in a real browser."""

import http.client
import json
import re
import shutil
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from reference import THREE_POINTS, XOR, blobs

import novikoff
from novikoff import AveragedPerceptron, DualPerceptron, Perceptron, PocketPerceptron, datasets, plot
from novikoff.player import playground
from novikoff.player.film import Film
from novikoff.player.server import Server
from novikoff.player.story import Story

PROJECTOR = {"viewport": {"width": 1920, "height": 1080}}
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
MARKUP = "</script><img src=x onerror=boom()>"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens an address. No page may raise an error, or fetch from elsewhere."""
    problems = []
    pages = []

    def visit(address, **screen):
        page = browser.new_page(**screen or PROJECTOR)
        home = address.partition("#")[0]
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith((home, "blob:")) or problems.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def play(visit, tmp_path):
    def play(model, place="", **screen):
        plot.animate(model, tmp_path / "run.html")
        return visit((tmp_path / "run.html").as_uri() + place, **screen)

    return play


@pytest.fixture
def server():
    with Server(playground.point_set("three points", *datasets.three_points())) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def film_of(model):
    return Film(Story(model.training_)).as_json()


def drag(page, start, end, by_touch):
    if not by_touch:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        page.mouse.up()
        return
    session = page.context.new_cdp_session(page)
    for kind, places in ("touchStart", [start]), ("touchMove", [end]), ("touchEnd", []):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in places]})


def middle_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_every_update_is_reached_by_keys_numbers_and_the_address(play, examples):
    rows = novikoff.read(examples / "eight_points.txt")
    page = play(Perceptron(trace=True).fit(rows.X, rows.y), "#57")
    heading = page.locator("#heading")
    expect(heading).to_contain_text("Update 57 of 185")
    for key, update in ("ArrowRight", 58), ("PageDown", 59), ("PageUp", 58), ("ArrowLeft", 57):
        page.keyboard.press(key)
        expect(heading).to_contain_text(f"Update {update} of")
    page.keyboard.press("End")
    expect(page.locator("#result")).to_have_text("w = (4, 3.3), b = -11")
    expect(page.locator("#errors")).to_contain_text("185 of at most 12100")
    page.keyboard.press("Home")
    expect(heading).to_have_text("The start")
    page.select_option("#speed", "50")
    page.click("#back")
    page.keyboard.press("Space")
    expect(heading).to_contain_text(re.compile(r"Update \d\d"))
    page.click("#play")
    page.fill("#number", "101")
    page.keyboard.press("Enter")
    assert page.url.endswith("#101")


@pytest.mark.parametrize("screen", [PROJECTOR, PHONE], ids=["projector", "phone"])
@pytest.mark.parametrize(
    ("width", "classes", "kernel"), [(1, 2, 0), (2, 3, 0), (3, 2, 0), (6, 3, 0), (2, 2, 1), (4, 2, 1)]
)
def test_each_view_fits_its_screen_and_labels_stay_text(play, screen, width, classes, kernel):
    X, y = blobs(25, width, noise=0.2, classes=classes)
    frame = pd.DataFrame(X).add_prefix("长度<b>")
    model = DualPerceptron(kernel="rbf") if kernel else Perceptron()
    page = play(
        model.set_params(trace=True, max_updates=6).fit(frame, np.array(["是", "<img src=x>", MARKUP])[y]), **screen
    )
    for _ in range(7):
        page.tap("#step") if screen is PHONE else page.click("#step")
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"]
        assert "NaN" not in page.inner_html("main")
    assert page.locator("#scene .point").count() == 25
    assert page.locator("#scene").bounding_box()["height"] > min(screen["viewport"].values()) * 0.7
    assert "class <img src=x>" in page.inner_text("#legend")
    assert page.locator("img, b").count() == 0


@pytest.mark.parametrize("screen", [PROJECTOR, PHONE], ids=["mouse", "touch"])
def test_3d_turns(play, screen):
    page = play(Perceptron(trace=True).fit(*blobs(10, 3, noise=0)), "#1", **screen)
    point = page.locator("#scene .point").first
    before = point.get_attribute("d")
    middle = middle_of(page.locator("#scene"))
    drag(page, middle, middle + 60, screen is PHONE)
    expect(point).not_to_have_attribute("d", before)


def test_dark_mode_alpha_and_the_pocket(play):
    page = play(DualPerceptron(trace=True).fit(*THREE_POINTS), "#7", color_scheme="dark")
    assert page.locator(".alpha").all_text_contents() == ["α₁=2", "α₃=5"]
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 23, 26)"
    page = play(PocketPerceptron(trace=True, max_updates=20).fit(*blobs(30, 2, noise=0.2)), "#20")
    assert page.locator("#scene .kept").count() == 1


def test_xor_goes_round_then_proves_then_averages():
    slides = film_of(Perceptron(trace=True).fit(*XOR))["slides"]
    assert slides[0]["result"] == slides[4]["result"] == slides[8]["result"] == "w = (0, 0), b = 0"
    assert [slide["heading"] for slide in slides[9:]] == [
        "The proof: the classes are not separable",
        "The model that is returned: the average",
    ]


@pytest.mark.parametrize("kind", [AveragedPerceptron, PocketPerceptron])
def test_the_line_beside_the_live_one_ends_as_the_model(kind):
    *_, last, end = film_of(kind(trace=True, max_updates=25).fit(*blobs(30, 2, noise=0.2)))["slides"]
    assert np.allclose(last["kept"], end["planes"], rtol=1e-3)


def test_stated_arithmetic_is_true_of_the_numbers_shown():
    signs = set()
    for X, y in blobs(20, 2), (np.array(THREE_POINTS[0]) / 10, THREE_POINTS[1]):
        for slide in film_of(Perceptron(eta0=0.1, trace=True, max_updates=40).fit(X, y))["slides"][1:-1]:
            w1, w2, x1, x2, b, score = map(float, re.findall(r"-?\d[\d.]*(?:e-\d+)?", slide["lines"][1]))
            is_exact = "≈" not in slide["lines"][1]
            signs.add(is_exact)
            assert w1 * x1 + w2 * x2 + b == pytest.approx(score, rel=1e-4, abs=1e-12 if is_exact else 1e-3)
            assert "e-1" not in slide["result"]
    assert signs == {True, False}


@pytest.mark.parametrize(
    ("model", "width", "classes"), [(Perceptron(), 2, 2), (Perceptron(), 30, 3), (DualPerceptron(kernel="rbf"), 2, 2)]
)
def test_200_updates_take_under_200_kb(model, width, classes):
    model.set_params(trace=True, max_updates=200).fit(*blobs(300, width, noise=0.2, classes=classes))
    page = plot.animate(model).to_html()
    assert "Update 200 of 200" in page
    assert len(page.encode()) < 200_000


def test_a_long_run_has_every_update():
    assert film_of(Perceptron(trace=True, max_updates=10_001).fit(*XOR))["updates"] == 10_001


@pytest.mark.parametrize("screen", [PROJECTOR, PHONE], ids=["mouse", "touch"])
def test_the_playground(visit, server, screen, tmp_path):
    page = visit(server.url, **screen)
    points = page.locator("#scene .point")
    story = page.locator("#story")
    expect(page.locator("#result")).to_have_text("w = (1, 1), b = -3")
    expect(page.locator("#legend")).to_contain_text("widest margin 1.41")
    drag(page, middle_of(points.nth(2)), middle_of(points.nth(2)) + 15, screen is PHONE)
    expect(page.locator("#legend")).not_to_contain_text("widest margin 1.41")
    page.click("#relabel")
    expect(story).to_contain_text("Add points of two classes")
    page.keyboard.press("Delete")
    expect(points).to_have_count(2)
    place = middle_of(page.locator("#scene")) + np.array([0, 70])
    page.touchscreen.tap(*place) if screen is PHONE else page.mouse.click(*place)
    expect(story).to_contain_text("no error in 3 rows")

    page.select_option("#set", label="xor")
    expect(story).to_contain_text("Rows 1, 2, 3, 4 conflict")
    page.select_option("#kernel", "rbf")
    expect(story).to_contain_text("no error in 4 rows")
    for button in "#save-points", "#save-player":
        with page.expect_download() as download:
            page.click(button)
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert novikoff.read(tmp_path / "points.csv").y.tolist() == [-1, 1, 1, -1]
    expect(visit((tmp_path / "player.html").as_uri()).locator("#algorithm")).to_contain_text("rbf kernel")
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"]


def test_the_server_answers_only_its_own_page_and_bounds_the_work(server):
    def status(method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
        connection.request(method, path, body, headers)
        return connection.getresponse().status

    home = f"/{server.secret}/"
    request = playground.point_set("xor", *datasets.gate("xor")) | {"kernel": "linear", "eta": 1}
    assert server.server_address[0] == "127.0.0.1"
    assert status("GET", home) == 200
    for algorithm in "classic", "pocket", "averaged", "voted", "dual":
        assert status("POST", home + "run", json.dumps(request | {"algorithm": algorithm})) == 200
    assert status("GET", "/") == status("GET", home + "../pyproject.toml") == status("GET", home, Host="other") == 403
    assert status("POST", home + "run", "{}", Origin="http://other.invalid") == 403
    assert status("POST", home + "run", **{"Content-Length": "9999999"}) == 413
    for body in "[", "{}", json.dumps(request | {"algorithm": "classic", "points": [[0, 0, 0]] * 501}):
        assert status("POST", home + "run", body) == 400


def test_the_command_starts_from_a_file(visit, write, cli):
    path = write("size,weight,kind\n1,1,猫\n2,3,狗\n3,3,狗\n")
    command = sys.executable, "-m", "novikoff", "play", path, "--no-browser"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            expect(visit(process.stdout.readline().strip()).locator("#legend")).to_contain_text("class 猫")
        finally:
            process.terminate()
    assert cli("play", write("1,2,3,a\n2,3,4,b\n")).refuses("two features")
    assert cli("play", "nothing").refuses("xor")


@pytest.mark.parametrize("name", playground.ready_made())
def test_each_ready_made_set_has_a_fair_share_of_each_class(name):
    _, sizes = np.unique(playground.ready_made()[name].y, return_counts=True)
    assert len(sizes) >= 2
    assert sizes.min() >= sizes.max() / 3


def test_the_playground_never_loses_work(visit, server, tmp_path):
    page = visit(server.url)
    points = page.locator("#scene .point")
    middle = middle_of(page.locator("#scene"))
    page.select_option("#set", label="blank")
    expect(points).to_have_count(0)
    for count, shift in enumerate((-100, 100), 1):
        page.select_option("#brush", index=count - 1)
        page.mouse.click(*middle + shift)
        expect(points).to_have_count(count)
    expect(page.locator("#verdict")).to_contain_text("Yes")
    result = page.inner_text("#result")

    drag(page, middle + 100, middle + 102, False)
    drag(page, middle, middle + 50, False)
    page.mouse.click(*middle, button="right")
    page.select_option("#set", label="xor")
    expect(page.locator("#verdict")).to_contain_text("No")
    page.keyboard.press("Home")
    expect(page.locator("#heading")).to_have_text("The start")
    page.select_option("#set", label="blank")
    page.click("#clear")
    expect(points).to_have_count(0)
    page.reload()
    page.keyboard.press("Control+z")
    expect(page.locator("#result")).to_have_text(result)
    page.reload()
    expect(page.locator("#result")).to_have_text(result)
    page.goto(server.url + "elsewhere")
    page.go_back()
    expect(page.locator("#result")).to_have_text(result)

    page.route("**/run", lambda route: route.abort())
    page.click("#add")
    expect(page.locator("#heading")).to_contain_text("has stopped")
    with page.expect_download() as download:
        page.click("#save-points")
    assert len(novikoff.read(download.value.path()).y) == 3


def test_saved_points_reopen_the_same(visit):
    first = playground.point_set("mine", np.eye(3, 2), np.array(["+ve", "-ve", "=a,b"]), ["x 1", "@x"], "kind")
    with Server(first) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page = visit(server.url)
        with page.expect_download() as download:
            page.click("#save-points")
        server.shutdown()
    rows = novikoff.read(download.value.path())
    assert not re.search(r'(?m)(^|,)"?[-+=@]', download.value.path().read_text("utf-8"))
    assert playground.point_set("mine", rows.X, rows.y, rows.feature_names, rows.encoding.label) == first


@pytest.mark.parametrize(("width", "height"), [(390, 664), (844, 390), (568, 320)])
def test_a_phone_shows_the_result_without_scrolling(visit, server, play, width, height):
    screen = PHONE | {"viewport": {"width": width, "height": height}}
    for page in visit(server.url, **screen), play(Perceptron(trace=True).fit(*THREE_POINTS), "#3", **screen):
        expect(page.locator("#result")).to_contain_text("w = ")
        result = page.locator("#result").bounding_box()
        assert result["y"] + result["height"] <= page.locator("nav").bounding_box()["y"] < height


def test_two_tabs_and_another_port_lose_no_point(browser, tmp_path):
    def add_at(page, x, count):
        box = page.locator("#scene").bounding_box()
        page.mouse.click(box["x"] + x * box["width"], box["y"] + 0.15 * box["height"])
        expect(page.locator("#scene .point")).to_have_count(count)
        expect(page.locator("#scene")).to_have_attribute("aria-busy", "false")

    points = playground.point_set("three points", *datasets.three_points())
    context = browser.new_context(**PROJECTOR)
    with Server(points, folder=tmp_path) as first, Server(points, folder=tmp_path) as second:
        for server in (first, second):
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        tabs = [context.new_page() for _ in range(3)]
        for tab, server in zip(tabs, (first, first, second), strict=True):
            tab.goto(server.url)
            expect(tab.locator("#scene .point")).to_have_count(3)
        for count, tab in enumerate([*tabs, tabs[0]], 4):
            add_at(tab, count / 10, count)
        tabs[2].select_option("#variant", "pocket")
        expect(tabs[2].locator("#scene .point")).to_have_count(7)
        tabs[2].click("#undo")
        tabs[2].reload()
        expect(tabs[2].locator("#variant")).to_have_value("pocket")
        tabs[2].click("#redo")
        expect(tabs[2].locator("#scene .point")).to_have_count(7)
        context.close()
        first.shutdown()
        second.shutdown()


def test_coming_back_to_the_window_keeps_the_slide(visit, server):
    page = visit(server.url)
    expect(page.locator("#heading")).to_contain_text("returned")
    page.click("#first")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#scene")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#heading")).to_have_text("The start")


def test_a_second_point_in_one_place_survives_another_tabs_change(browser, server):
    with browser.new_context(**PROJECTOR) as context:
        first = context.new_page()
        first.goto(server.url)
        first.click("#add")
        second = context.new_page()
        second.goto(server.url)
        expect(second.locator("#scene .point")).to_have_count(4)
        first.click("#add")
        second.select_option("#brush", "1")
        first.click("#add")
        second.click("#add")
        expect(second.locator("#scene .point")).to_have_count(7)


def test_a_long_slide_shows_its_result_on_a_small_projector(play):
    X = np.random.default_rng(0).random((12, 9))
    model = AveragedPerceptron(trace=True, random_state=0).fit(X, X[:, 0] > 0.5)
    page = play(model, "#2", viewport={"width": 1280, "height": 720})
    expect(page.locator("#result")).to_be_in_viewport(ratio=0.99)


def test_a_phone_on_its_side_shows_every_tool(visit, server):
    page = visit(server.url, **PHONE | {"viewport": {"width": 844, "height": 390}})
    expect(page.locator("#save-player")).to_be_in_viewport(ratio=0.99)
