import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import av
import httpx
import pytest
import zxingcpp
from PIL import Image

from earmark.audience.passages import passage_before
from earmark.store.presses import MAX_MARKERS
from tests.audience.hall import Hall, ago, ok
from tests.service.servers import assert_problem, wait_for


@pytest.fixture
def hall(server):
    return Hall(server)


def test_a_retry_gets_the_stored_marker_unchanged(hall):
    for client in (hall.api, hall.join()):
        body = hall.body(text="Lovely oboe")
        body["captured_at"] = hall.began.astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
        with ThreadPoolExecutor(6) as pool:
            answers = [
                ok(r, 201) for r in pool.map(lambda c, b: c.post(hall.markers, json=b), [client] * 6, [body] * 6)
            ]
        answers.append(ok(client.post(hall.markers, json=hall.body(9, "other") | {"id": body["id"].upper()}), 201))
        assert answers == [m for m in client.items(hall.markers) if m["id"] == body["id"]] * 7
        assert datetime.fromisoformat(answers[0]["captured_at"]) == hall.began
        assert (answers[0]["text"], answers[0]["kinds"]) == ("Lovely oboe", ["instrument", "liking"])
    assert len(hall.api.items(hall.markers, limit=1)) == 2


def test_a_late_retry_does_not_bring_back_a_deleted_marker(hall):
    listener, body = hall.join(), hall.body(text="oops")
    ok(listener.post(hall.markers, json=body), 201)
    assert ok(listener.patch(f"{hall.markers}/{body['id']}", json={"text": "harp"}))["kinds"] == ["instrument"]
    ok(listener.delete(f"{hall.markers}/{body['id']}"), 204)
    assert_problem(listener.post(hall.markers, json=body), 410)
    assert hall.api.items(hall.markers) == []


def test_a_token_reaches_its_own_markers_and_nothing_else(server, hall, concert):
    anna, ben, elsewhere = hall.join(), hall.join(), Hall(server).join()
    hall.attach(concert)
    ok(hall.api.patch(hall.address, json={"playback": True}))
    secret = hall.press(anna, 20, "secret")
    own = f"{hall.markers}/{secret['id']}"
    assert ben.items(hall.markers) == ben.items(hall.markers, listener_id=anna.id) == []
    assert ben.items(f"{hall.address}/moments", q="secret") == []
    for other in (ben, elsewhere):
        assert_problem(other.patch(own, json={"text": "mine"}), 404)
        assert_problem(other.delete(own), 404)
        assert_problem(other.get(f"{hall.address}/moments/{secret['id']}/audio"), 404)
    stolen = ben.post(hall.markers, json=hall.body() | {"id": secret["id"]})
    assert_problem(stolen, 409)
    assert "secret" not in stolen.text
    assert_problem(elsewhere.get(hall.markers), 404)
    assert_problem(elsewhere.post(hall.markers, json=hall.body()), 404)
    assert set(ben.read(hall.address)) == {"id", "title", "playback", "closed_at"}
    assert anna.items(hall.markers) == [secret]


def test_keys_keep_to_their_roles(server, hall, concert):
    app, reader = server.client_as("app"), server.client_as("read")
    own = ok(app.post("/v1/events", json={"title": "Mine"}), 201)
    assert [event["id"] for event in app.items("/v1/events")] == [own["id"]]
    for part in ("", "/markers", "/heat", "/export", "/qr", "/listeners", "/recordings"):
        assert_problem(app.get(hall.address + part), 404)
    assert_problem(app.post(hall.markers, json=hall.body()), 404)
    attach = f"/v1/events/{own['id']}/recordings/{concert.split('/')[-1]}"
    assert_problem(app.put(attach, json={"started_at": hall.at(0)}), 404, "recording")
    assert reader.read(hall.address)["join_url"] is None
    assert_problem(reader.get(f"{hall.address}/qr"), 403)
    assert_problem(reader.post(hall.markers, json=hall.body()), 403)


def test_one_listener_cannot_flood_the_event(hall):
    flooder, neighbour = hall.join(), hall.join()
    statuses = []
    for _ in range(MAX_MARKERS // 100 + 1):
        batch = {"items": [hall.body(second) for second in range(100)]}
        statuses += [item["status"] for item in ok(flooder.post(f"{hall.markers}/batch", json=batch))["items"]]
    assert statuses == [201] * MAX_MARKERS + [409] * 100
    assert_problem(flooder.post(f"{hall.markers}/batch", json={"items": [hall.body()] * 101}), 422, "100")
    slowed = wait_for(lambda: (answer := flooder.get(hall.address)).status_code == 429 and answer)
    assert int(slowed.headers["Retry-After"]) >= 1
    hall.press(neighbour)
    ok(hall.api.delete(f"{hall.address}/listeners/{flooder.id}"), 204)
    assert_problem(flooder.get(hall.markers), 401)
    assert hall.api.read(hall.address)["markers"] == 1
    assert hall.join().number == 3


def test_bad_text_and_impossible_times_are_refused(hall):
    listener = hall.join()
    refusals = [
        ({"text": "x" * 501}, "500"),
        ({"text": "a\0"}, "NUL"),
        ({"id": "7"}, "UUID"),
        ({"captured_at": "2024-03-14T20:15:00"}, "offset"),
        ({"captured_at": "2024-02-30T20:15:00Z"}, "real date"),
        ({"captured_at": "0001-01-01T00:00:00+14:00"}, "real date"),
        ({"captured_at": 1710443700}, "offset"),
        ({"captured_at": "1970-01-01T00:00:00Z"}, "long before"),
        ({"captured_at": ago(-2 * 86400).isoformat()}, "future"),
    ]
    for client in (listener, hall.api):
        for change, cause in refusals:
            assert_problem(client.post(hall.markers, json=hall.body() | change), 422, cause)
        # Half an emoji cannot be stored, and must not fail the transaction that it would share with others.
        broken = json.dumps(hall.body(text="\ud83c"))
        assert_problem(client.post(hall.markers, content=broken, headers={"Content-Type": "application/json"}), 422)
    late, good = hall.body() | {"captured_at": ago(-600).isoformat()}, hall.body()
    outcomes = ok(listener.post(f"{hall.markers}/batch", json={"items": [late, good, good]}))["items"]
    assert [outcome["status"] for outcome in outcomes] == [422, 201, 201]
    assert_problem(listener.patch(f"{hall.markers}/{good['id']}", json={"captured_at": late["captured_at"]}), 422)
    assert [marker["id"] for marker in hall.api.items(hall.markers)] == [good["id"]]


def test_links_are_replaced_places_capped_and_events_closed(server):
    hall = Hall(server, max_listeners=3)
    early = hall.join()
    replaced = ok(hall.api.post(f"{hall.address}/link"))
    assert_problem(hall.try_to_join(), 404, "replaced")
    hall.event = replaced
    (code,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(hall.api.get(f"{hall.address}/qr?format=png").content)))
    assert code.text == replaced["join_url"]
    with ThreadPoolExecutor(6) as pool:
        assert sorted(r.status_code for r in pool.map(hall.try_to_join, [None] * 6)) == [201] * 2 + [409] * 4

    ok(hall.api.patch(hall.address, json={"closed": True, "max_listeners": 9}))
    assert_problem(hall.try_to_join(), 409, "closed")
    assert_problem(early.post(hall.markers, json={"captured_at": ago(-1).isoformat()}), 409, "closed")
    hall.press(early, 5)  # made before it closed, and sent after
    ok(hall.api.delete(hall.address), 204)
    assert_problem(early.get(hall.markers), 401)


def test_answered_markers_survive_a_kill(new_server):
    server = new_server(workers=0, public_url="https://gala.example/").start()
    hall = Hall(server)
    assert hall.event["join_url"].startswith("https://gala.example/listen/#event=")
    listeners, answered = [hall.join() for _ in range(8)], []

    def press_until_killed(listener):
        with pytest.raises(httpx.TransportError):
            while True:
                if (response := listener.post(hall.markers, json=hall.body())).status_code == 201:
                    answered.append(response.json()["id"])
                if len(answered) >= 100:
                    server.process.kill()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(press_until_killed, listeners))
    server.process.wait()
    server.start()
    assert len(answered) >= 100
    assert set(answered) <= {marker["id"] for listener in listeners for marker in listener.items(hall.markers)}


def test_aligning_moves_all_markers_and_loses_none(hall, new_clip):
    first, second = (hall.api.upload(new_clip(20)) for _ in range(2))
    listener = hall.join()
    markers = [hall.press(listener, second) for second in (5, 15, 100, 1005.25)]

    def places():
        names = {first.split("/")[-1]: "first", second.split("/")[-1]: "second"}
        return [(names.get(m["recording_id"], m["placement"]), m["time"]) for m in listener.items(hall.markers)]

    assert places() == [("unaligned", None)] * 4
    assert hall.attach(first)["markers"] == 2
    hall.attach(second, marker_id=markers[3]["id"], time=12)
    assert places() == [("first", 5), ("first", 15), ("outside", None), ("second", 12)]
    hall.attach(first, marker_id=markers[1]["id"], time=2.5)
    assert places() == [("outside", None), ("first", 2.5), ("outside", None), ("second", 12)]
    address = f"{hall.address}/recordings/{first.split('/')[-1]}"
    assert_problem(hall.api.put(address, json={"time": 3}), 422, "marker_id")
    assert_problem(hall.api.put(address, json={"marker_id": markers[0]["id"], "time": 21}), 422, "end")
    ok(hall.api.delete(address), 204)
    ok(hall.api.delete(second), 204)
    assert listener.items(hall.markers) == markers


def test_my_moments_play_only_if_allowed(hall, concert):
    listener = hall.join()
    marker = hall.press(listener, 20)
    hall.press(listener, 2000)
    hall.attach(concert)
    inside, outside = listener.items(f"{hall.address}/moments")
    assert (outside["placement"], outside["passage"], inside["audio_url"]) == ("outside", None, None)
    passage = inside["passage"]
    assert passage["start"] <= 12 < 20 < passage["end"]
    assert ("activity", "music") in {(tag["layer"], tag["label"]) for tag in passage["tags"]}
    assert_problem(listener.get(f"{hall.address}/moments/{marker['id']}/audio"), 403, "playback")

    ok(hall.api.patch(hall.address, json={"playback": True}))
    sound = listener.get(listener.items(f"{hall.address}/moments")[0]["audio_url"])
    with av.open(io.BytesIO(sound.content)) as clip:
        assert clip.duration / 1e6 == pytest.approx(passage["end"] - passage["start"], abs=0.1)


def test_each_of_many_moments_has_its_own_passage(hall, concert):
    result, listener = hall.api.read(f"{concert}/export"), hall.join()
    edges = {tag[side] + lead for tag in result["tags"] for side in ("start", "end") for lead in (0, 30)}
    times = [0, 0, *sorted(round(time, 3) for time in edges if time <= result["duration"])][:100]
    ok(listener.post(f"{hall.markers}/batch", json={"items": [hall.body(time) for time in times]}))
    hall.attach(concert)
    tags = sorted(result["tags"], key=lambda tag: tag["start"])
    expected = [passage_before(time, tags, result["duration"])._asdict() | {"title": None} for time in times]
    for limit in (2, 1000):
        assert [one["passage"] for one in hall.api.items(f"{hall.address}/moments", limit=limit)] == expected


def test_highlights_count_listeners_and_not_presses(hall, concert):
    keen, *others = (hall.join() for _ in range(4))
    hall.attach(concert)
    hall.press(hall.api, 25, "Reference mark")
    assert [(one["listeners"], one["share"]) for one in hall.api.items(f"{hall.address}/highlights")] == [(1, 1)]
    for step in range(12):
        hall.press(keen, 10 + step / 4, "=1+1 encore" if step == 0 else "")
    for listener, second, text in zip(others, (39, 40, 42), ("FLÖTE!", "beautiful flute", "row 5"), strict=True):
        hall.press(listener, second, text)

    (heat,) = hall.api.items(f"{hall.address}/heat")
    assert [heat["values"][second] for second in (0, 11, 25, 34, 40, 47, 48)] == [0, 1, 0, 1, 3, 1, 0]
    top, rest = hall.api.items(f"{hall.address}/highlights")
    assert (top["time"], top["listeners"], top["share"], rest["listeners"], rest["markers"]) == (40, 3, 0.75, 1, 12)
    assert top["kinds"] == {"instrument": 2, "liking": 0, "emotion": 1}
    assert [h["listeners"] for h in hall.api.items(f"{hall.address}/highlights", kind="instrument")] == [2]

    def texts(**query):
        return [marker["text"] for marker in hall.api.items(hall.markers, **query)]

    assert (texts(q="flote"), texts(q="FLUTE beaut"), texts(q="%")) == (["FLÖTE!"], ["beautiful flute"], [])
    assert (texts(kind="none"), texts(kind="emotion")) == (["Reference mark", "row 5"], ["beautiful flute"])

    def table(name):
        content = hall.api.get(f"{hall.address}/export", params={"table": name}).content
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    assert [int(row["listeners"]) for row in table("heat")] == heat["values"]
    assert [(row["rank"], row["listeners"]) for row in table("highlights")] == [("1", "3"), ("2", "1")]
    assert (table("markers")[0]["text"], len(table("markers"))) == ("'=1+1 encore", 16)
