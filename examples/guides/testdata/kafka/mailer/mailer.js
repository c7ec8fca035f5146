// Mailer queues a mail for each payment. It reads DATABASE_URL and KAFKA_BROKERS.
const Ajv = require('ajv/dist/2020')
const addFormats = require('ajv-formats')
const { Kafka, CompressionCodecs, CompressionTypes } = require('kafkajs')
const { Pool } = require('pg')

CompressionCodecs[CompressionTypes.Snappy] = require('kafkajs-snappy')

const ajv = addFormats(new Ajv())
const valid = ajv.compile(require('./payment_captured.schema.json'))
const db = new Pool({ connectionString: process.env.DATABASE_URL })

async function eachMessage({ message }) {
  const [source, type, id] = ['ce_source', 'ce_type', 'ce_id'].map(name => message.headers[name]?.toString())
  if (source !== 'shop/payments' || type !== 'payment_captured') return
  const payment = JSON.parse(message.value)
  if (!valid(payment)) throw new Error(`event ${id}: ${ajv.errorsText(valid.errors)}`)
  await db.query(
    `WITH fresh AS (INSERT INTO receipts (source, id) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id)
     INSERT INTO mails (order_id, cents) SELECT $3, $4 FROM fresh`,
    [source, id, payment.order_id, payment.cents])
}

async function main() {
  const consumer = new Kafka({ brokers: process.env.KAFKA_BROKERS.split(',') }).consumer({ groupId: 'mailer' })
  // Without a listener, an idle connection that breaks would end the process.
  db.on('error', error => console.error('database:', error.message))
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => consumer.disconnect().then(() => db.end()))
  await consumer.subscribe({ topic: 'payments', fromBeginning: true })
  await consumer.run({ eachMessage })
}

main()
