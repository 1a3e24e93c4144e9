from collections import abc, defaultdict

TABLE = [1]


class Rows(abc.Sequence):
    loaded = None

    def __len__(self):
        self.loaded = self.loaded or list(TABLE)
        return len(self.loaded)

    def __getitem__(self, index):
        return (len(self) and self.loaded)[index]


class Tally:
    def __init__(self):
        self.counts, self.ids = defaultdict(int), iter(range(9))

    def __repr__(self):
        return f"Tally({self.counts['total']})"


def main():
    rows, tally = Rows(), Tally()
    TABLE.append(2)
    print(list(rows), dict(tally.counts), next(tally.ids))


main()
