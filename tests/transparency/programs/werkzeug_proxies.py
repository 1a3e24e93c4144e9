from werkzeug.local import LocalProxy
from werkzeug.test import EnvironBuilder


def main():
    lookups = []
    user = LocalProxy(lambda: lookups.append(1) or "Ada")
    request = EnvironBuilder(method="POST", data={"a": "1"}).get_request()
    print(request.stream.read(), len(lookups))
    print(user.upper(), len(lookups))


main()
