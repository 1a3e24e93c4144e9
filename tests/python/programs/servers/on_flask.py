from flask import Flask, abort

app = Flask(__name__)
BALANCES = {"a": 500}


@app.get("/balance/<key>")
def balance(key):
    if key == "missing":
        abort(404)
    return str(BALANCES[key])


@app.get("/bad")
def bad():
    return None


@app.get("/own")
def own():
    abort(500)
