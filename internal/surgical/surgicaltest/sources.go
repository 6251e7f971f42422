package surgicaltest

var things = []string{"project", "invoice", "comment", "webhook", "label", "report", "upload", "task", "coupon", "device", "note", "alert", "board", "order", "review", "export"}

const guardSource = `import { «db» } from '../client';
import { verifyToken } from '../tokens';

export function bearer(req) {
  return (req.headers.authorization || '').replace('Bearer ', '');
}

export async function «guard»(req, res, next) {
  const claims = verifyToken(bearer(req));
  if (!claims) {
    return res.status(401).json({ error: 'unauthorized' });
  }
  const «user» = await «db».«user».findUnique({ where: { id: claims.sub }, «lookup»
  req.«user» = «user»;
  «crash»
  next();
}
`

const groupService = `import { «db» } from '../client';

export async function create«Group»(name, ownerId) {
  const «group» = await «db».«group».create({ data: { name, «field»: 'default' } });
  await «db».«user».update({ where: { id: ownerId }, data: { «group»Id: «group».id } });
  return «group»;
}

export async function rename(id, name) {
  return «db».«group».update({ where: { id }, data: { name } });
}

export async function list«User»s(id) {
  return «db».«user».findMany({ where: { «group»Id: id } });
}

export async function «drop»(id) {
  await audit('closed', id);
  «deletion»
}
`

const groupRoutes = `import * as service from '../service';

router.get('/«group»s/:id/people', «guard», async (req, res) => {
  res.json(await service.list«User»s(Number(req.params.id)));
});

router.delete('/«group»s/:id', «guard», async (req, res) => {
  await service.«drop»(Number(req.params.id));
  res.sendStatus(204);
});
`

const loginRoutes = `import { «guard» } from '../middleware';

router.post('/login', checkPassword, «guard», (req, res) => {
  res.json({ id: req.«user».id, «field»: req.«field» });
});
`

const thingService = `import { «db» } from '../client';

export async function list«Thing»s(«group»Id) {
  return «db».«thing».findMany({ where: { «group»Id, deletedAt: null } });
}

export async function create«Thing»(«user», name) {
  return «db».«thing».create({ data: { name, «group»Id: «user».«group»Id, ownerId: «user».id } });
}

// Only a «user» of the «group» may delete it.
export async function delete«Group»«Thing»(«user», id) {
  const found = await «db».«thing».findUnique({ where: { id } });
  if (found === null || found.«group»Id !== «user».«group»Id) {
    throw new Error('cannot delete: not in your «group»');
  }
  await «db».«thing».delete({ where: { id } });
}
`

const thingRoutes = `import * as service from '../service';

router.get('/«thing»s', «guard», async (req, res) => {
  res.json(await service.list«Thing»s(req.«user».«group»Id));
});

router.delete('/«group»s/:«group»Id/«thing»s/:id', «guard», async (req, res) => {
  await service.delete«Group»«Thing»(req.«user», Number(req.params.id));
  res.sendStatus(204);
});
`

// distractors are by kind and name.
var distractors = map[string]string{
	"middleware errors": "// Turns a crash, such as a TypeError at login, into a 500.\nexport function handleError(error, req, res, next) {\n  log.error('cannot read request', error);\n  res.status(500).json({ error: 'internal' });\n}\n",
	"middleware limit":  "export function limitLogin(req, res, next) {\n  if (attempts.get(req.ip) > 5) {\n    return res.status(429).send('too many login attempts');\n  }\n  attempts.delete(req.ip);\n  next();\n}\n",
	"services tokens":   "export function verifyToken(token) {\n  try {\n    return jwt.verify(token, config.key);\n  } catch {\n    return null;\n  }\n}\n",
	"services people":   "export async function delete«User»(id) {\n  await «db».«user».delete({ where: { id } });\n}\n\nexport async function changeEmail(id, email) {\n  return «db».«user».update({ where: { id }, data: { email } });\n}\n",
	"services mail":     "export function «group»DeletedMail(«user», «group») {\n  return `Hello ${«user».email}, your «group» ${«group».name} was deleted. You can still log in.`;\n}\n",
	"router index":      "export function mount(app) {\n  for (const router of routers) {\n    app.use(router);\n  }\n}\n",
	"legacy auth":       "export function oldLogin(req, res) {\n  const «field» = req.session.«group» ? req.session.«group».«field» : null;\n  res.json({ «field» });\n}\n",
}

const loginTest = `test('login returns the «field» of the «group»', async () => {
  const «group» = await «db».«group».create({ data: { name: 'a', «field»: 'b' } });
  const response = await request(app).post('/login');
  expect(response.status).toBe(200);
  await «db».«group».delete({ where: { id: «group».id } });
});
`

const runbook = `# Login

If customers cannot log in and get a 500, read the error log first. An admin can delete a «group» or a «user» from the
support page. Most crashes at login have been expired tokens.
`
