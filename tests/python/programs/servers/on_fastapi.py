import asyncio

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI()
BALANCES = {"a": 500}


class Out(BaseModel):
    balance: int


@app.middleware("http")
async def pass_on(request, call_next):
    return await call_next(request)


@app.get("/balance/{key}")
async def balance(key: str):
    await asyncio.sleep(0)
    if key == "missing":
        raise HTTPException(404)
    return BALANCES[key]


@app.get("/bad", response_model=Out)
def bad():
    amount = BALANCES.get("b")
    return {"balance": amount}


@app.get("/own")
def own():
    raise HTTPException(500)
