import { isRecord } from '../../../protocol/src/index.js';
import type { Catalog } from '../catalog/catalog.js';
import { resourceError } from '../catalog/resource-root.js';
import type { Language } from '../language.js';

// en-US, then zh-CN.
const WORDS = {
  'slot.termination_reason': ['negotiation_termination_reason', '协商终止原因'],
  'slot.info_items': ['required_information_items', '所需信息项'],
  'slot.info_conclusion': ['information_negotiation_result', '信息协商结果'],
  'slot.info_result_content': ['information_negotiation_result_content', '信息协商结果内容'],
  'slot.target': ['target_negotiation_summary', '目标协商概述'],
  'slot.target_intent': ['intent_understanding_statement', '意图理解陈述'],
  'slot.target_alignment': ['understanding_alignment_and_clarification', '理解对齐与疑问澄清'],
  'slot.target_clarification': ['content_to_clarify', '待澄清内容'],
  'slot.target_confirm_request': ['target_confirm_request', '目标澄清后的确认请求'],
  'slot.target_conclusion': ['target_negotiation_result', '目标协商结果'],
  'slot.target_result_content': ['target_negotiation_result_content', '目标协商结果内容'],
  'slot.feasibility': ['feasibility_negotiation_summary', '可行性协商概述'],
  'slot.feasibility_evaluate': ['under_evaluation_description', '待评估内容说明'],
  'slot.feasibility_infeasible': ['infeasible_evaluation_details_and_proposal', '评估不可行时的详情和提案'],
  'slot.feasibility_confirm_request': ['feasibility_confirm_request', '评估可行时的确认请求'],
  'slot.feasibility_conclusion': ['feasibility_negotiation_result', '可行性协商结果'],
  'slot.feasibility_confirm': ['evaluation_result_confirmation', '评估结果确认'],
  'label.relationship': ['Relationship between missing items: ', '缺失项之间的关系：'],
  'punct.list_colon': [': ', '：'],
} as const;

export type Word = keyof typeof WORDS;

/** A language's placeholder names and list punctuation. */
export type Vocabulary = Readonly<Record<Word, string>>;

export function bundledVocabulary(language: Language): Vocabulary {
  const entries = Object.entries(WORDS).map(([key, [english, chinese]]) => [
    key,
    language === 'en-US' ? english : chinese,
  ]);
  return Object.fromEntries(entries) as Vocabulary;
}

/** The bundled words, with those of a local `vocabulary.json` in their place. */
export function localVocabulary(catalog: Catalog, language: Language): Vocabulary {
  const file = catalog.localFirst[0]?.file(`negotiation-vocabulary/${language}/vocabulary.json`);
  const words = file ? catalog.document(file) : {};
  if (!isRecord(words)) throw resourceError(`${file} must hold an object of strings`);
  const blank = Object.keys(WORDS).find(
    (key) => key in words && !(typeof words[key] === 'string' && words[key].trim()),
  );
  if (blank) throw resourceError(`${blank} in ${file} must be text that is not blank`);
  return { ...bundledVocabulary(language), ...words };
}
