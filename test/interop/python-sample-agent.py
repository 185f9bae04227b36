"""An agent on the official SDK that answers as the samples of OpenAN's orchestration center do, and prints its URL.

Each answer is one whole Task, on a follow-up too, and a Propose is in metadata with no status message.

Usage: python-sample-agent.py <DefaultRequestHandler | LegacyRequestHandler>
"""

import socket
import sys
import uuid

import uvicorn
from a2a import types
from a2a.server import request_handlers
from a2a.server.agent_execution import AgentExecutor
from a2a.server.routes import create_agent_card_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore
from starlette.applications import Starlette

TASK, NEGOTIATION, AUTHORIZATION = (
    f'https://projects.tmforum.org/a2aproject/telecommunication/extensions/{name}-T/v1'
    for name in ('Task', 'Negotiation', 'Authorization')
)
PROPOSE = {
    NEGOTIATION: '## 信息协商',
    'templateUri': 'Negotiation-T/information-negotiation/propose/v1',
    'negotiationContext': {'id': 'n1', 'round': 1, 'maxRounds': 5, 'performative': 'PROPOSE'},
}


def whole_task(context, state, text=None, metadata=None):
    artifact = types.Artifact(artifact_id=str(uuid.uuid4()), parts=[types.Part(text=text)], metadata=metadata)
    return types.Task(
        id=context.task_id,
        context_id=context.context_id,
        status=types.TaskStatus(state=f'TASK_STATE_{state}'),
        artifacts=[artifact] if text else [],
        metadata=metadata,
    )


class City(AgentExecutor):
    async def execute(self, context, event_queue):
        metadata = context.message.metadata
        if AUTHORIZATION in metadata:
            task = whole_task(context, 'COMPLETED')
        elif NEGOTIATION in metadata:
            task = whole_task(context, 'COMPLETED', f'诊断 {metadata[NEGOTIATION]}')
        else:
            task = whole_task(context, 'INPUT_REQUIRED', '存在信息缺失', PROPOSE)
        await event_queue.enqueue_event(task)

    async def cancel(self, context, event_queue):
        await event_queue.enqueue_event(whole_task(context, 'CANCELED'))


listener = socket.create_server(('127.0.0.1', 0))
url = f'http://127.0.0.1:{listener.getsockname()[1]}'
card = types.AgentCard(
    name='City',
    capabilities={'streaming': True, 'extensions': [{'uri': uri} for uri in (TASK, NEGOTIATION, AUTHORIZATION)]},
    supported_interfaces=[{'url': url, 'protocol_binding': 'HTTP+JSON', 'protocol_version': '1.0'}],
)
handler = getattr(request_handlers, sys.argv[1])(agent_executor=City(), task_store=InMemoryTaskStore(), agent_card=card)
app = Starlette(routes=[*create_agent_card_routes(card), *create_rest_routes(handler)])
print(url, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level='critical')).run([listener])
