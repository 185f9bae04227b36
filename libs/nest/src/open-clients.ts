import { Injectable } from '@nestjs/common';

interface Closable {
  close(): Promise<void>;
}

/** The clients that the module made, and so must close. One that the app put in their place is the app's to close. */
@Injectable()
export class OpenClients {
  private readonly clients: Closable[] = [];

  keep<T extends Closable>(client: T): T {
    this.clients.push(client);
    return client;
  }

  /** Newest first, since a client may need an earlier one to cancel its remote tasks. */
  async closeAll(): Promise<void> {
    for (const client of this.clients.splice(0).reverse()) await client.close();
  }
}
