from dataclasses import dataclass

from tests.e2e.support import QUERY, treatment
from tests.harness import Firn, RawClient

REWRITTEN = ("rewritten", "enforced")
OUT_OF_STEP = ("forwarded", "session_out_of_step")

BY_ROLE = {
    "bi": "team: bi\nmatch: {roles: [BI]}\nmode: enforce\npriority: 1\n",
    "finance": "team: finance\nmatch: {roles: [FINANCE]}\nmode: observe\npriority: 2\n",
}


@dataclass
class Session:
    """One driver's session, for which the test picks the replica that gets each request."""

    clients: dict[Firn, RawClient]
    token: str
    master_token: str
    number: int | None  # The next sequenceId. None for a driver that sends none, as Node's.
    step: int = 1  # 0 for version 5 of Python's driver.

    def at(self, firn):
        self.clients[firn].token = self.token
        return self.clients[firn]

    def query(self, firn, sql=QUERY, **fields):
        if self.number is not None:
            fields["sequenceId"] = self.number
            self.number += self.step
        return self.at(firn).query(sql, **fields)

    def renew(self, firn):
        body = {"oldSessionToken": self.token, "requestType": "RENEW"}
        header = {"Authorization": f'Snowflake Token="{self.master_token}"'}
        renewal = self.at(firn).request("POST", "/session/token-request", body, header)
        self.token = renewal.json["data"]["sessionToken"]

    def run(self, firn, sql=QUERY):
        """Returns the action and the reason."""
        reply = self.query(firn, sql)
        assert reply.json["success"], reply.json
        return treatment(firn, reply)
