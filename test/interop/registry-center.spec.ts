import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { RegistryClient } from '../../libs/centers/src/index.js';
import { card, registryBehaviour } from '../../libs/centers/src/spec-support/registry-behaviour.js';
import { closer } from '../../libs/net/src/spec-support/loopback.js';

// A running OpenAN registry-center that takes unsigned cards.
const url = process.env.INTEROP_REGISTRY_URL;
// The loopback port at which that center expects its chat model. This test answers there.
const modelPort = process.env.INTEROP_REGISTRY_MODEL_PORT;

const closing = closer();
const connect = () => closing(new RegistryClient({ url }));

(url ? describe : describe.skip)("RegistryClient against OpenAN's registry-center (needs INTEROP_REGISTRY_URL)", () => {
  registryBehaviour(connect);

  it("gives the center's reason for refusing a card", async () => {
    await expect(connect().register(card('名字', 'Interop'))).rejects.toMatchObject({
      code: 'center.rejected',
      message: expect.stringMatching(/HTTP 422 \(.*name/i),
    });
  });
});

(url && modelPort ? describe : describe.skip)(
  "The registry-center's search (needs INTEROP_REGISTRY_MODEL_PORT)",
  () => {
    it('passes the task to its model, and returns the card that the model picks', async () => {
      const organization = 'Interop Search';
      const prompts = [];
      const model = createServer(async (request, response) => {
        prompts.push(JSON.parse(await text(request)).messages[0].content);
        const message = { content: JSON.stringify([{ organization, name: 'Picked' }]), reasoning_content: '' };
        response.writeHead(200, { 'content-type': 'application/json', connection: 'close' });
        response.end(JSON.stringify({ choices: [{ message }] }));
      });
      await once(closing(model).listen(Number(modelPort), '127.0.0.1'), 'listening');
      const client = connect();
      const names = ['Picked', 'Passed Over'];
      for (const name of names) await client.publish(card(name, organization));
      try {
        expect(await client.search('诊断跨城专线', { topN: 2 })).toMatchObject([{ name: 'Picked' }]);
        expect(prompts).toEqual([expect.stringContaining('诊断跨城专线')]);
      } finally {
        for (const name of names) await client.remove(name, { organization });
      }
    });
  },
);
