"""Calls an agent with the official Python SDK's client, and prints what it saw as JSON.

Usage: python-client.py <agent URL> <binding> <webhook URL>
"""

import asyncio
import json
import sys
import uuid

import grpc
import httpx
from a2a import types
from a2a.client import ClientCallContext, ClientConfig, ClientFactory

NOTIFICATION = 'https://projects.tmforum.org/a2aproject/telecommunication/extensions/Notification-T/v1'
url, binding, webhook = sys.argv[1:]


def by(name):
    return ClientCallContext(service_parameters={'Authorization': f'Bearer {name}'})


def request(text, **fields):
    parts = [types.Part(text=text)]
    message = types.Message(message_id=str(uuid.uuid4()), role=types.Role.ROLE_USER, parts=parts, **fields)
    return types.SendMessageRequest(message=message)


def state(holder):
    return types.TaskState.Name(holder.status.state)


def summary(event):
    kind = event.WhichOneof('payload')
    payload = getattr(event, kind)
    if kind == 'message':
        return payload.parts[0].text
    return payload.artifact.parts[0].text if kind == 'artifact_update' else state(payload)


async def error_of(work):
    try:
        await work
    except Exception as error:
        return type(error).__name__


async def connect(streaming):
    config = ClientConfig(
        streaming=streaming,
        supported_protocol_bindings=[binding],
        httpx_client=httpx.AsyncClient(timeout=50, trust_env=False),
        grpc_channel_factory=lambda target: grpc.aio.insecure_channel(target, [('grpc.enable_http_proxy', 0)]),
    )
    return await ClientFactory(config).create_from_url(url)


async def main():
    unary, streaming, ann, seen = await connect(False), await connect(True), by('ann'), {}

    async def send(client, text, **fields):
        return [event async for event in client.send_message(request(text, **fields), context=ann)]

    context_id = str(uuid.uuid4())
    [sent] = await send(unary, '光纤', context_id=context_id)
    done = await unary.get_task(types.GetTaskRequest(id=sent.task.id), context=ann)
    seen['get'] = [state(done), done.artifacts[0].parts[0].text]
    seen['reply'] = [summary(event) for event in await send(unary, 'reply')]
    seen['stream'] = [summary(event) for event in await send(streaming, 'hi', context_id=context_id)]
    page = await unary.list_tasks(types.ListTasksRequest(context_id=context_id, page_size=1), context=ann)
    seen['list'] = [len(page.tasks), page.total_size, bool(page.next_page_token)]

    [parked] = await send(unary, 'ask')
    config = {'task_id': parked.task.id, 'id': 'hook'}
    await unary.create_task_push_notification_config(types.TaskPushNotificationConfig(url=webhook, **config), context=ann)
    kept = await unary.get_task_push_notification_config(types.GetTaskPushNotificationConfigRequest(**config), context=ann)
    await unary.delete_task_push_notification_config(types.DeleteTaskPushNotificationConfigRequest(**config), context=ann)
    left = await unary.list_task_push_notification_configs(
        types.ListTaskPushNotificationConfigsRequest(task_id=parked.task.id), context=ann
    )
    seen['push'] = [kept.url, len(left.configs)]

    subscription = streaming.subscribe(types.SubscribeToTaskRequest(id=parked.task.id), context=ann)
    first = await anext(subscription)
    await send(unary, '7', task_id=parked.task.id)
    seen['subscribe'] = [summary(first)] + [summary(event) async for event in subscription]

    [parked] = await send(unary, 'ask')
    seen['cancel'] = state(await unary.cancel_task(types.CancelTaskRequest(id=parked.task.id), context=ann))

    notifications = streaming.send_message(
        request('alarms', extensions=[NOTIFICATION], metadata={NOTIFICATION: 'alarms'}), context=ann
    )
    seen['notifications'] = [summary(await anext(notifications)), summary(await anext(notifications))]
    await notifications.aclose()

    seen['errors'] = [
        await error_of(unary.get_task(types.GetTaskRequest(id=done.id), context=by('bob'))),
        await error_of(unary.cancel_task(types.CancelTaskRequest(id=done.id), context=ann)),
        await error_of(send(streaming, 'more', task_id=done.id)),
        await error_of(unary.get_task(types.GetTaskRequest(id=done.id))),
    ]
    card = await unary.get_extended_agent_card(types.GetExtendedAgentCardRequest(), context=ann)
    seen['extendedCard'] = card.description
    await unary.close()
    await streaming.close()
    print(json.dumps(seen))


asyncio.run(main())
