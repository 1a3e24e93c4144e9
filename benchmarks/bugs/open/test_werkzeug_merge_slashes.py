from werkzeug.routing import Map, Rule
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

URLS = Map([Rule("/files/latest", endpoint="latest", merge_slashes=False)])


@Request.application
def application(request):
    endpoint, _ = URLS.bind_to_environ(request.environ).match()
    return Response(endpoint)


def test_a_rule_that_does_not_merge_slashes():
    assert Client(application).get("/files//latest").status_code == 404
