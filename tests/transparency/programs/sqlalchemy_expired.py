from sqlalchemy import Column, Integer, String, create_engine, event
from sqlalchemy.orm import Session, declarative_base


class User(declarative_base()):
    __tablename__ = "users"
    id = Column(Integer, primary_key=True)
    name = Column(String)

    def __repr__(self):
        return f"User({self.name})"


def main():
    engine, statements = create_engine("sqlite://"), []
    User.metadata.create_all(engine)
    event.listen(engine, "before_cursor_execute", lambda *args: statements.append(args[2][:6]))
    session, user = Session(engine), User(name="Ada")
    session.add(user)
    session.commit()
    query = session.query(User)
    print(statements)
    print(user, query.count(), statements)


main()
