import requests
import responses


@responses.activate
def main():
    responses.get("http://shop.invalid/", body="one\ntwo")
    reply = requests.get("http://shop.invalid/", stream=True)
    print(reply.raw.read(3), len(responses.calls))
    print(reply.text)


main()
