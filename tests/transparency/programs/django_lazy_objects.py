from django.utils.functional import SimpleLazyObject, lazy


def main():
    made = []
    user = SimpleLazyObject(lambda: made.append("user") or {"name": "Ada"})
    title = lazy(lambda: made.append("title") or "Hello", str)()
    both = [user, title]
    print(made, len(both))
    print(user["name"], title, made)


main()
