// Notes each probe's first hit in a test, in a file of `folder`. `reach/hits.rs` reads those.
// This text is put into the probed file, since jest and bundlers would not load another.

/**
 * @param {string} folder
 * @param {NodeJS.Require} load
 * @returns {(probe: number) => void}
 */
module.exports = (folder, load) => {
  const world = /** @type {Record<string | symbol, any>} */ (globalThis)
  const { appendFileSync } = process.getBuiltinModule?.('fs') ?? load('fs')
  const ownFile = process.env.NODE_TEST_CONTEXT && /test|spec/.test(process.argv[1]) ? process.argv[1] : ''
  /** @type {Map<number, unknown>} */
  const last = new Map()
  return (probe) => {
    const jest = world[Symbol.for('$$jest-matchers-object')]?.state
    const vitest = world.__vitest_worker__
    const name = (vitest ? vitest.current?.type === 'test' && vitest.current.name : jest?.currentTestName) || ''
    if (last.get(probe) !== name) {
      last.set(probe, name)
      appendFileSync(`${folder}/${probe}`, `${vitest?.filepath ?? jest?.testPath ?? ownFile}\t${name.replace(/\n/g, ' ')}\n`)
    }
  }
}
