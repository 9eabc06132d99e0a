// A reporter for `node --test`, which writes the lines that `own_report.rs` reads.

import { fileURLToPath } from 'node:url'

/**
 * @typedef {object} Test
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {boolean | string} [skip]
 * @property {boolean | string} [todo]
 * @property {{ type?: string, duration_ms?: number, error?: { failureType?: string, cause?: { stack?: unknown } } }} [details]
 */

/**
 * @param {AsyncIterable<{ type: string, data: Test }>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {string[]} */
  const titles = []
  for await (const { type, data } of events) {
    if (type === 'test:start') {
      titles.splice(data.nesting, Infinity, data.name)
    } else if (type === 'test:pass' || type === 'test:fail') {
      const result = resultOf(data, type === 'test:fail', [...titles.slice(0, data.nesting), data.name])
      if (result) yield `${JSON.stringify({ result })}\n`
    }
  }
  yield '{"ended": true}\n'
}

/**
 * @param {Test} test
 * @param {boolean} hasFailed
 * @param {string[]} titles
 * @returns {object | undefined}
 */
function resultOf(test, hasFailed, titles) {
  const file = test.file?.startsWith('file:') ? fileURLToPath(test.file) : test.file
  // A file that has no test, or does not load, is itself reported as one.
  if (test.nesting === 0 && /\.[cm]?[jt]sx?$/.test(test.name) && (!file || file.endsWith(test.name.replace(/^[./]+/, '')))) {
    return hasFailed ? { id: { file: file ?? test.name, titles: [] }, outcome: 'Unloadable' } : undefined
  }
  if (test.details?.type === 'suite' && (!hasFailed || test.details.error?.failureType === 'subtestsFailed')) {
    return undefined
  }
  const isLeftOut = [test.skip, test.todo].some((mark) => mark !== undefined && mark !== false)
  const stack = test.details?.error?.cause?.stack
  const message = typeof stack === 'string' ? stack : undefined
  const millis = Math.round(test.details?.duration_ms ?? 0)
  return { id: { file, titles }, outcome: isLeftOut ? 'Skipped' : hasFailed ? 'Failed' : 'Passed', message, millis }
}
