"""Runs a PSOP on OpenAN's Python engine 0.0.3, and prints its last events as JSON.

Usage: python-engine-run.py <PSOP as JSON> <cards as JSON> [<.env of the content SDK>]
"""

import asyncio
import json
import sys

from workflow_engine import execute_psop
from workflow_engine.control.control_points import DefaultControlPoint


class Host(DefaultControlPoint):
    async def on_negotiation(self, agent_name, negotiation_text, receive_result):
        return 'P7' if 'Which port?' in negotiation_text else '3'


async def main():
    psop, cards = map(json.loads, sys.argv[1:3])
    run = execute_psop(psop, cards, Host(), a2at_env_path=next(iter(sys.argv[3:]), None))
    print(json.dumps([event async for event in run if event['type'] in ('complete', 'error')]))


asyncio.run(main())
