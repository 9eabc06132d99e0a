// Takes the place of jest or vitest, keeps it loaded, and runs the tests that `mutants/server.rs` asks for.
// Node loads it before its own script. In any other program, such as npm, it does nothing.

import { realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'

/**
 * @typedef {{ file: string, titles: string[] }} Test
 * @typedef {Test & { outcome: 'Passed' | 'Failed' | 'Unloadable' }} Result
 * @typedef {(files: string[], pattern: string, edited: string[]) => Promise<Result[]>} Run
 */

const socket = process.env.CAF_SERVER
const program = /(jest|vitest)(\.m?js)?$/.exec(process.argv[1] ?? '')?.[1]
if (socket && program) {
  delete process.env.CAF_SERVER
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/ ?--import=\S*caf-serve\.mjs/, '')
  const load = createRequire(realpathSync(process.argv[1]))
  await serve(socket, await (program === 'jest' ? jest : vitest)(load))
  process.exit()
}

/**
 * @param {string} path
 * @param {Run} run
 */
async function serve(path, run) {
  const link = connect(path)
  /** @type {string[]} */
  let edited = []
  for await (const line of createInterface(link)) {
    /** @type {{ path: string | null, tests: Test[] }} */
    const { path, tests } = JSON.parse(line)
    edited = [...edited.slice(-1), ...(path ? [path] : [])]
    // The first file catches most mutants, and the others can run side by side.
    const first = tests.findIndex((test) => test.file !== tests[0].file)
    const answer = { ran: 0, passed: 0, failure: /** @type {Result | undefined} */ (undefined) }
    for (const batch of first < 0 ? [tests] : [tests.slice(0, first), tests.slice(first)]) {
      const titles = batch.map((test) => test.titles.at(-1)?.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
      // A test with an empty title comes with that of its group.
      const results = await run([...new Set(batch.map((test) => test.file))], `(${titles.join('|')})[ >]*$`, edited)
      answer.ran += batch.length
      answer.passed += results.filter((result) => result.outcome === 'Passed').length
      answer.failure = results.find((one) => one.outcome === 'Failed') ?? results.find((one) => one.outcome === 'Unloadable')
      if (answer.failure) break
    }
    link.write(`${JSON.stringify(answer)}\n`)
  }
}

/**
 * @param {NodeJS.Require} load
 * @returns {Promise<Run>}
 */
async function jest(load) {
  process.env.NODE_ENV ??= 'test'
  const { buildArgv, runCLI } = load('..')
  const argv = await buildArgv(process.argv.slice(2))
  const ours = { runTestsByPath: true, runInBand: true, coverage: false, collectCoverage: false, json: false, bail: 0, ci: true }
  return async (files, testNamePattern) => {
    const options = { ...argv, ...ours, _: files, testNamePattern, outputFile: undefined, reporters: [], silent: true }
    const { results } = await runCLI(options, argv.projects ?? [process.cwd()])
    /** @type {Result[]} */
    const all = []
    for (const { testFilePath: file, testResults, testExecError } of results.testResults) {
      for (const { status, ancestorTitles, title } of testResults) {
        if (status !== 'passed' && status !== 'failed') continue
        all.push({ file, titles: [...ancestorTitles, title], outcome: status === 'passed' ? 'Passed' : 'Failed' })
      }
      if (testExecError) all.push({ file, titles: [], outcome: testResults.length ? 'Failed' : 'Unloadable' })
    }
    return all
  }
}

/**
 * @param {NodeJS.Require} load
 * @returns {Promise<Run>}
 */
async function vitest(load) {
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
  const { createVitest, parseCLI } = await import(new URL('dist/node.js', pathToFileURL(load.resolve('vitest/package.json'))).href)
  const { options } = parseCLI(['vitest', ...process.argv.slice(2)])
  const ours = { watch: false, coverage: { enabled: false }, reporter: undefined, reporters: [{}], outputFile: undefined }
  const runner = await createVitest('test', { ...options, ...ours })
  await (runner.standalone ?? runner.init).call(runner)
  const specifications = await runner.globTestSpecifications()
  return async (files, pattern, edited) => {
    for (const path of edited) runner.invalidateFile(path)
    runner.setGlobalTestNamePattern(pattern)
    runner.state.clearErrors()
    const wanted = specifications.filter((/** @type {{ moduleId: string }} */ one) => files.includes(one.moduleId))
    const { testModules, unhandledErrors } = await runner.runTestSpecifications(wanted)
    // A pool may keep a worker for the next run, which caf would end as the mutant's.
    await runner.pool?.close?.()
    runner.pool = undefined
    /** @type {Result[]} */
    const all = []
    for (const module of testModules) {
      const file = module.moduleId
      if (!files.includes(file)) continue
      const tests = [...module.children.allTests()]
      for (const test of tests) {
        const { state } = test.result()
        if (state !== 'passed' && state !== 'failed') continue
        all.push({ file, titles: test.fullName.split(' > '), outcome: state === 'passed' ? 'Passed' : 'Failed' })
      }
      if (!module.ok()) all.push({ file, titles: [], outcome: tests.length ? 'Failed' : 'Unloadable' })
    }
    if (unhandledErrors.length) all.push({ file: files[0], titles: [], outcome: 'Failed' })
    return all
  }
}
