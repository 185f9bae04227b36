import { EngineClient, MessageContent, type SendMessageResult } from '../../../../libs/engine/src/public.js';

const HOST = 'Transport Workbench Agent';

export const FAULT_REPORT = 'Private line SPN-1042 is down. The customer is on port SH-PE1/0/3.';

/** Plays a customer system behind a gateway that carries no colon in a path. It needs no Nest. */
export async function reportFault(
  report: string,
  { hostUrl, caCertsPath, onProgress }: { hostUrl: string; caCertsPath: string; onProgress?: (text: string) => void },
): Promise<SendMessageResult> {
  const client = new EngineClient({ cards: [hostUrl], caCertsPath, actionStyle: 'slash' });
  try {
    return await client.sendTask(HOST, MessageContent.text(report), {
      onEvent(event) {
        if (event.type === 'agent_status_update' && event.text) onProgress?.(event.text);
      },
    });
  } finally {
    await client.close();
  }
}
