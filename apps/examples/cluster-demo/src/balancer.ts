export interface BalancerOptions {
  readonly port: number;
  readonly certPath: string;
  readonly keyPath: string;
  readonly replicaUrls: readonly string[];
}

/** Plain round robin: no sticky sessions, since any replica answers for any task. */
export function balancerConfig({ port, certPath, keyPath, replicaUrls }: BalancerOptions): string {
  return `
    upstream replicas { ${replicaUrls.map((url) => `server ${new URL(url).host};`).join(' ')} }
    server {
      listen 127.0.0.1:${port} ssl;
      ssl_certificate "${certPath}";
      ssl_certificate_key "${keyPath}";
      location / {
        proxy_pass http://replicas;
        proxy_http_version 1.1;
        client_max_body_size 4m;
      }
    }`;
}
