from unittest import mock


def main():
    service = mock.MagicMock()
    service.__len__.return_value = 2
    service.fetch.side_effect = [1, 2]
    first = service.fetch()
    print(first, service.fetch(), service.mock_calls)


main()
