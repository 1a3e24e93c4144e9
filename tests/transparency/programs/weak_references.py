import weakref


class Node:
    def __del__(self):
        print("freed")


def main():
    node = Node()
    alive, table = weakref.ref(node), weakref.WeakValueDictionary(a=node)
    holder = [node]
    del node
    holder.clear()
    print(alive(), len(table))
    other = Node()
    other = None
    print("end", other)


main()
