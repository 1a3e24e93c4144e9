import attrs
import pydantic


@attrs.define
class Point:
    x: int


class Order(pydantic.BaseModel):
    count: int = 1

    @pydantic.computed_field
    def total(self) -> int:
        print("computed")
        return self.count * 2


def main():
    point, order = Point(1), Order()
    order.count += point.x
    print(order.model_fields_set, order.total)


main()
