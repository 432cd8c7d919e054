// Runs one BullMQ producer or worker for ackscope. It reads requests on stdin and writes reports on stdout,
// each as a line of JSON. It has no rules of its own: a handler only waits until a request says how it ends.
// process.go is the other side.
'use strict';

// Ctrl-C reaches every process of the terminal, and ackscope still needs this one for its closing audit.
// It ends when its stdin does.
for (const signal of ['SIGINT', 'SIGHUP', 'SIGTERM']) {
  process.on(signal, () => {});
}

const fs = require('node:fs');
const { Queue, Worker, UnrecoverableError } = require('bullmq');
const { Redis } = require('ioredis');

/** @typedef {import('bullmq').Job<number>} Job */
/** @typedef {{ host: string, port: number, username?: string, password?: string, db: number, tls: boolean }} Address */
/** @typedef {'returns' | 'throws' | 'throws-unrecoverable'} Outcome */
/**
 * @typedef {{ id: number } & (
 *   | { do: 'open-queue', address: Address, queue: string }
 *   | { do: 'open-worker', address: Address, queue: string, worker: object, blocks?: boolean }
 *   | { do: 'add', jobs: { id: string, number: number }[], options: { attempts?: number, backoff?: number } }
 *   | { do: 'finish', token: string, outcome: Outcome, reason?: string }
 *   | { do: 'retry-finished' | 'run' | 'ping' | 'close' }
 * )} Request
 */
/** @typedef {Extract<Request, { do: 'finish' }>} Finish */
/**
 * @typedef {{ id: number, error?: string, refused?: string }
 *   | { started: { number: number, token: string, attemptsMade: number, attemptsStarted: number, stalledCounter: number } }
 *   | { lost: string }} Report
 */
/**
 * One call of the handler, until BullMQ has acted on its end.
 * @typedef {{ job: Job, end: (request: Finish) => void, request?: Finish, isAccepted?: boolean, error?: string }} Call
 */

/** @type {Redis} */
let connection;
/** @type {Queue<number>} */
let queue;
/** @type {Worker<number>} */
let worker;
/** @type {Map<string, Call>} by the token of its lock */
const calls = new Map();

/**
 * Writes at once, so that a report gets out before a handler blocks.
 * @param {Report} line
 */
function report(line) {
  fs.writeSync(1, JSON.stringify(line) + '\n');
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Reports a fault and ends. Going on after one could leave a job active that no handler has seen.
 * @param {unknown} error
 * @returns {never}
 */
function giveUp(error) {
  report({ lost: messageOf(error) });
  process.exit(1);
}

/** @param {Address} address */
async function connect({ tls, ...address }) {
  connection = new Redis({ ...address, tls: tls ? {} : undefined, maxRetriesPerRequest: null, lazyConnect: true });
  connection.on('error', giveUp);
  connection.on('close', () => giveUp('its connection was closed'));
  await connection.connect();
}

/** Says when BullMQ has acted on the end of a handler, and whether it took that end. */
class ReportingWorker extends Worker {
  /**
   * @param {Job} job
   * @param {string} token
   * @param {() => boolean} [fetchNext]
   */
  async processJob(job, token, fetchNext) {
    const next = await super.processJob(job, token, fetchNext);
    const call = calls.get(token);
    calls.delete(token);
    if (call?.request) {
      report({ id: call.request.id, refused: call.isAccepted ? undefined : (call.error ?? 'no reason given') });
    }
    return next;
  }
}

/** @param {Extract<Request, { do: 'open-worker' }>} request */
async function openWorker(request) {
  await connect(request.address);
  const options = { ...request.worker, connection, autorun: false };
  worker = new ReportingWorker(request.queue, (job, token) => handle(job, token ?? '', request.blocks), options);
  worker.on('completed', noteAccepted);
  worker.on('failed', noteAccepted);
  worker.on('error', noteError);
  await worker.waitUntilReady();
}

/** @param {Job | undefined} job */
function noteAccepted(job) {
  const call = calls.get(job?.token ?? '');
  if (call) {
    call.isAccepted = true;
  }
}

/**
 * An error about one job's lock is a finding. Any other is a fault.
 * @param {Error} error
 */
function noteError(error) {
  const concerned = [...calls.values()].filter((call) => error.message.includes(`${call.job.id}`));
  for (const call of concerned) {
    call.error = error.message;
  }
  if (concerned.length === 0 && !error.message.startsWith('could not renew lock')) {
    giveUp(error);
  }
}

/**
 * The worker's handler.
 * @param {Job} job
 * @param {string} token
 * @param {boolean} [blocks]
 */
async function handle(job, token, blocks) {
  /** @type {Promise<Finish>} */
  const ended = new Promise((end) => calls.set(token, { job, end }));
  const { attemptsMade, attemptsStarted, stalledCounter } = job;
  report({ started: { number: job.data, token, attemptsMade, attemptsStarted, stalledCounter } });
  while (blocks && !calls.get(token)?.request) {
    readWhileBlocked();
  }
  const { outcome, reason } = await ended;
  if (outcome === 'throws') {
    throw new Error(reason);
  }
  if (outcome === 'throws-unrecoverable') {
    throw new UnrecoverableError(reason);
  }
}

/** @param {Extract<Request, { do: 'add' }>} request */
async function add({ jobs, options }) {
  // Each failure adds a stack trace to its job, so a loop would grow without this limit.
  const stackTraceLimit = 1;
  const added = jobs.map(({ id, number }) => ({
    name: 'message',
    data: number,
    opts: { ...options, jobId: id, stackTraceLimit },
  }));
  await queue.addBulk(added);
}

/** Closing waits for the handlers, so this waits for that only if there is none. */
async function closeWorker() {
  const closed = worker.close();
  const hasHandlers = () => calls.size > 0;
  while (!hasHandlers()) {
    const isClosed = await Promise.race([closed.then(() => true), new Promise((go) => setTimeout(go, 10, false))]);
    if (isClosed) {
      return;
    }
  }
}

/** @param {Exclude<Request, Finish>} request */
async function carryOut(request) {
  switch (request.do) {
    case 'open-queue':
      await connect(request.address);
      queue = new Queue(request.queue, { connection });
      queue.on('error', giveUp);
      return queue.waitUntilReady();
    case 'add':
      return add(request);
    case 'retry-finished':
      await queue.retryJobs({ state: 'completed' });
      return queue.retryJobs({ state: 'failed' });
    case 'open-worker':
      return openWorker(request);
    case 'run':
      worker.run().catch(giveUp);
      return;
    case 'ping':
      await connection.ping();
      return;
    case 'close':
      return closeWorker();
  }
}

/**
 * @param {Request} request
 * @param {boolean} isBlocked
 */
function receive(request, isBlocked) {
  if (request.do === 'finish') {
    const call = calls.get(request.token) ?? giveUp('there is no such call of the handler');
    call.request = request;
    call.end(request);
  } else if (isBlocked) {
    report({ id: request.id }); // a blocked worker takes no job, and cannot use its connection
  } else {
    carryOut(request).then(
      () => report({ id: request.id }),
      (error) => report({ id: request.id, error: messageOf(error) }),
    );
  }
}

let partialLine = Buffer.alloc(0);

/**
 * @param {Buffer} chunk
 * @param {boolean} isBlocked
 */
function receiveChunk(chunk, isBlocked) {
  const bytes = Buffer.concat([partialLine, chunk]);
  const end = bytes.lastIndexOf('\n') + 1;
  partialLine = bytes.subarray(end);
  for (const line of bytes.toString('utf8', 0, end).split('\n').slice(0, -1)) {
    receive(JSON.parse(line), isBlocked);
  }
}

/** Reads stdin without giving the event loop a turn, so that no timer of BullMQ's can run. */
function readWhileBlocked() {
  const chunk = Buffer.alloc(4096);
  let length = 0;
  try {
    length = fs.readSync(0, chunk);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') {
      giveUp(error);
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    return;
  }
  if (length === 0) {
    process.exit(0);
  }
  receiveChunk(chunk.subarray(0, length), true);
}

process.stdin.on('data', (/** @type {Buffer} */ chunk) => receiveChunk(chunk, false));
process.stdin.on('end', () => process.exit(0));
