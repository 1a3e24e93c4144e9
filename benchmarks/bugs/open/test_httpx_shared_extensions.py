import httpx


def test_each_request_has_its_own_timeout():
    extensions = {"label": "report"}
    client = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200)))
    client.get("http://localhost/quick", timeout=1, extensions=extensions)
    slow = client.get("http://localhost/slow", timeout=60, extensions=extensions)
    assert slow.request.extensions["timeout"]["read"] == 60
