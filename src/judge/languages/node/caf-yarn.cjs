// yarn starts scripts with the very program that it runs in, and would so pass caf's shim by.

process.execPath = require('node:path').join(__dirname, '..', 'bin', 'node')
