import type { Queryable } from '../database/index.js';
import type { Segment } from './run-claims.js';

/** Each run whose row meets the condition, as its last segment and the text of its spec. It reads a page at a time. */
export async function* runsWhere(sql: Queryable, condition: string, pageSize: number) {
  const text = `SELECT execution_id AS "executionId", segment, spec FROM a2at.runs
    WHERE (${condition}) AND execution_id > $1 ORDER BY 1 LIMIT ${pageSize}`;
  const pageAfter = async (id: string) => (await sql.query<Segment & { spec: string }>(text, [id])).rows;
  for (let page = await pageAfter(''); ; page = await pageAfter(page.at(-1)!.executionId)) {
    yield* page;
    if (page.length < pageSize) return;
  }
}
