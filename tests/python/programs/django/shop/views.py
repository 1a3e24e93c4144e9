from django.http import Http404, HttpResponse
from django.urls import path

BALANCES = {"a": 500}


def balance(request, key):
    if key == "missing":
        raise Http404
    return HttpResponse(str(BALANCES[key]))


def bad(request):
    return None


urlpatterns = [path("balance/<key>", balance), path("bad", bad)]
