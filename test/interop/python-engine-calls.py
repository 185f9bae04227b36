"""Makes the calls of OpenAN's Python engine, through the official SDK that it is built on, and prints what it saw.

The engine parses the card strictly, offers the card's bindings, always streams, chooses the context id, and sends
metadata as a protobuf Struct, in which a round is a float.

Usage: python-engine-calls.py <agent URL>
"""

import asyncio
import json
import sys
import uuid

import httpx
from a2a import types
from a2a.client import ClientConfig, ClientFactory
from google.protobuf.json_format import MessageToDict, Parse

EXTENSION = 'https://projects.tmforum.org/a2aproject/telecommunication/extensions/{}-T/v1'


class Conversation:
    def __init__(self, client):
        self.client, self.context_id, self.task_id, self.proposal = client, str(uuid.uuid4()), '', None

    def open(self, extension, text, **metadata):
        uri = EXTENSION.format(extension)
        message = types.Message(
            message_id=str(uuid.uuid4()),
            context_id=self.context_id,
            task_id=self.task_id,
            role=types.Role.ROLE_USER,
            parts=[types.Part(text=text)],
            extensions=[uri],
            metadata={uri: text, **metadata},
        )
        return self.client.send_message(types.SendMessageRequest(message=message))

    async def say(self, extension, text, **metadata):
        """The last state, and the round that is proposed or the text of the result."""
        first, *updates = [event async for event in self.open(extension, text, **metadata)]
        assert first.task.context_id == self.context_id and self.task_id in ('', first.task.id)
        self.task_id = first.task.id
        status = updates[-1].status_update.status
        self.proposal = MessageToDict(status.message.metadata).get('negotiationContext')
        results = [event.artifact_update.artifact.parts[0].text for event in updates if event.HasField('artifact_update')]
        return [types.TaskState.Name(status.state), *([self.proposal['round']] if self.proposal else results)]

    def answer(self, performative, text):
        return self.say('Negotiation', text, negotiationContext={**self.proposal, 'performative': performative})


async def main():
    async with httpx.AsyncClient(timeout=30) as http:
        card = Parse((await http.get(f'{sys.argv[1]}/.well-known/agent-card.json')).text, types.AgentCard())
        bindings = [interface.protocol_binding for interface in card.supported_interfaces]
        config = ClientConfig(
            httpx_client=http, supported_protocol_bindings=bindings, streaming=card.capabilities.streaming
        )
        client = ClientFactory(config).create(card)
        agreed, aborted, stopped = (Conversation(client) for _ in range(3))
        seen = {
            'agreed': [
                await agreed.say('Task', '专线中断'),
                await agreed.answer('REJECT', 'unknown'),
                await agreed.answer('ACCEPT', 'P7'),
            ],
            'aborted': [await aborted.say('Task', 'down'), await aborted.answer('ABORT', 'never mind')],
            'authorized': await Conversation(client).say('Authorization', 'may reset ports'),
        }
        await stopped.say('Task', 'down')
        cancelled = await client.cancel_task(types.CancelTaskRequest(id=stopped.task_id))
        seen['stopped'] = types.TaskState.Name(cancelled.status.state)
        events = Conversation(client).open('Notification', 'alarms')
        acknowledgement, notification = await anext(events), await anext(events)
        await events.aclose()
        seen['notified'] = [
            types.TaskState.Name(acknowledgement.task.status.state),
            notification.artifact_update.artifact.parts[0].text,
        ]
        print(json.dumps(seen))


asyncio.run(main())
