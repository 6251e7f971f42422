// Package surgicaltest generates an Express and Prisma service with one bug:
// deleting a group leaves its users' key dangling, and their login crashes.
package surgicaltest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Place is a line that a result must hold.
type Place struct{ Path, Line string }

// Service is a project, a report of its bug, and what explains that.
type Service struct {
	Files  map[string]string
	Report string // a person's words and the stack trace
	Needed map[string]Place

	NoiseBytes int // of translations and dumps

	random *rand.Rand
	names  *strings.Replacer
}

func (s *Service) oneOf(choices ...string) string { return choices[s.random.IntN(len(choices))] }

func (s *Service) write(path, content string) string {
	path = s.names.Replace(path)
	s.Files[path] += s.names.Replace(content)
	return path
}

func (s *Service) need(what, path, line string) { s.Needed[what] = Place{path, s.names.Replace(line)} }

// Generate varies names, layout, language, style, distractors and the report by seed.
func Generate(seed uint64) *Service {
	s := &Service{Files: map[string]string{}, Needed: map[string]Place{}, random: rand.New(rand.NewPCG(seed, 1))}
	group, user := s.oneOf("team", "team", "squad", "workspace", "organization"), s.oneOf("user", "member", "account")
	layout := s.oneOf("src/KIND/NAME", "server/KIND/NAME", "packages/api/src/modules/NAME/NAME.KIND", "NAME/KIND")
	extension := s.oneOf(".js", ".ts")
	s.names = strings.NewReplacer("«group»", group, "«Group»", title(group), "«user»", user, "«User»", title(user), "«db»", s.oneOf("prisma", "db"),
		"«guard»", s.oneOf("requireAuth", "loadSession", "attachContext", "authenticate"), "«field»", s.oneOf("plan", "slug", "region"),
		"«drop»", s.oneOf("delete"+title(group), "remove"+title(group), "disband", "closeDown"))
	file := func(kind, name string) string {
		return strings.NewReplacer("KIND", kind, "NAME", name).Replace(layout) + extension
	}

	others := slices.Clone(things)
	s.random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	others = others[:8+s.random.IntN(len(others)-8)]
	s.schema(others)
	for _, thing := range others {
		named := strings.NewReplacer("«thing»", thing, "«Thing»", title(thing))
		s.write(file("services", thing), named.Replace(thingService))
		s.write(file("routes", thing), named.Replace(thingRoutes))
	}
	for _, name := range slices.Sorted(maps.Keys(distractors)) {
		if kind, name, _ := strings.Cut(name, " "); s.random.IntN(5) > 0 {
			s.write(file(kind, name), distractors[kind+" "+name])
		}
	}
	s.write("test/login.test"+extension, loginTest)
	s.write("docs/"+s.oneOf("login", "runbook")+".md", runbook)
	s.write("node_modules/express/lib/router/layer.js", strings.Repeat("function handle(req, res, next) {\n  next();\n}\n", 60))

	deletion := s.oneOf("await «db».«group».delete({ where: { id } });", "await «db».«group».deleteMany({ where: { id } });", "await «db».$executeRaw`DELETE FROM \"«Group»\" WHERE id = ${id}`;")
	deleter := s.write(file(s.oneOf("services", "controllers"), s.oneOf("«group»s", "admin")), strings.Replace(groupService, "«deletion»", deletion, 1))
	s.write(file("routes", "«group»s"), groupRoutes)
	s.need("delete path", deleter, deletion)

	lookup, crash := "include: { «group»: true } });", "req.«field» = «user».«group».«field»;"
	if s.random.IntN(2) == 0 {
		lookup, crash = "});\n  const «group» = await «db».«group».findUnique({ where: { id: «user».«group»Id } });", "req.«field» = «group».«field»;"
	}
	middleware := s.write(file("middleware", s.oneOf("auth", "session", "context")),
		strings.Repeat("// Keep this file free of side effects.\n", s.random.IntN(20))+strings.NewReplacer("«lookup»", lookup, "«crash»", crash).Replace(guardSource))
	s.need("middleware", middleware, crash)
	s.write(file("routes", "login"), loginRoutes)

	s.bury(others)
	s.report(middleware, extension)
	return s
}

func (s *Service) schema(others []string) {
	const key = "«group»Id Int?"
	models := []string{
		"model «User» {\n  id Int @id @default(autoincrement())\n  email String @unique\n  passwordHash String\n  " + key + " // set at sign-up\n  «group» «Group»? @relation(fields: [«group»Id], references: [id], onDelete: NoAction)\n}\n\n",
		"model «Group» {\n  id Int @id @default(autoincrement())\n  name String\n  «field» String\n  «user»s «User»[]\n}\n\n",
	}
	migration := "CREATE TABLE \"«Group»\" (\n  \"id\" SERIAL NOT NULL,\n  \"name\" TEXT NOT NULL\n);\n\nCREATE TABLE \"«User»\" (\n  \"id\" SERIAL NOT NULL,\n  \"«group»Id\" INTEGER\n);\n"
	for _, thing := range others {
		models = append(models, fmt.Sprintf("model %s {\n  id Int @id @default(autoincrement())\n  name String\n  «group»Id Int\n  ownerId Int\n  deletedAt DateTime?\n  createdAt DateTime @default(now())\n}\n\n", title(thing)))
	}
	s.random.Shuffle(len(models), func(i, j int) { models[i], models[j] = models[j], models[i] })
	path := s.write(s.oneOf("prisma/schema.prisma", "db/schema.prisma", "packages/db/prisma/main.prisma"),
		"datasource db {\n  provider = \"postgresql\"\n  relationMode = \"prisma\"\n}\n\n"+strings.Join(models, ""))
	s.write("prisma/migrations/0001_init/migration.sql", migration)
	s.need("schema of the key", path, key+" // set at sign-up")
	s.need("schema of the group", path, "model «Group» {")
}

// bury adds 192,000 tokens, at four bytes each, that are full of the report's words. Only some lie where one would look for them.
func (s *Service) bury(others []string) {
	words := append(strings.Fields("login failed deleted «group» «user» «field» cannot read properties null error crash after their was removed session please try again"), others...)
	phrase := func() string {
		return s.names.Replace(strings.Join([]string{s.oneOf(words...), s.oneOf(words...), s.oneOf(words...), s.oneOf(words...), s.oneOf(words...)}, " "))
	}
	fill := func(path, start, end string, bytes int, line func(i int) string) {
		var b strings.Builder
		for i := 0; b.Len() < bytes; i++ {
			b.WriteString(line(i))
		}
		s.NoiseBytes += len(s.Files[s.write(path, start+b.String()+end)])
	}
	translations, dumps := s.oneOf("locales/", "public/i18n/", "src/assets/text/", "copy/"), s.oneOf("dumps/", "db/seeds/", "ops/", "")
	for _, language := range []string{"en", "de", "fr", "es", "pt-BR", "nl", "sv", "pl"} {
		fill(translations+language+".json", "{\n", "  \"end\": \"\"\n}\n", 49_000, func(i int) string {
			return s.names.Replace(fmt.Sprintf("  \"%s.%s%d\": \"%s\",\n", s.oneOf(words...), s.oneOf(words...), i, phrase()))
		})
	}
	for _, name := range []string{"staging", "«group»s_2024", "login_audit"} {
		fill(dumps+name+".sql", "CREATE TABLE \"«Group»\" (\n  id integer,\n  name text\n);\n\n", "", 126_000, func(i int) string {
			return s.names.Replace(fmt.Sprintf("INSERT INTO \"%s\" (id, \"«group»Id\", note) VALUES (%d, %d, '%s');\n", s.oneOf("«User»", "«Group»"), i, s.random.IntN(90), phrase()))
		})
	}
}

func (s *Service) report(middleware, extension string) {
	before, _, _ := strings.Cut(s.Files[middleware], s.Needed["middleware"].Line)
	line := strings.Count(before, "\n") + 1
	if extension == ".ts" && s.random.IntN(2) == 0 { // compiled, with no source map
		middleware, line = "dist/"+strings.TrimSuffix(strings.Replace(middleware, "src/", "", 1), ".ts")+".js", line+3+s.random.IntN(9)
	}
	root := s.oneOf("/app/", "/usr/src/app/", "/Users/dana/My Projects/shop/", "C:/builds/shop/")
	stack := fmt.Sprintf("    at «guard» (%[1]s%[2]s:%[3]d:27)\n    at Layer.handle [as handle_request] (%[1]snode_modules/express/lib/router/layer.js:95:5)\n"+
		"    at next (%[1]snode_modules/express/lib/router/index.js:280:10)\n    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)\n", root, middleware, line)
	if root[0] == 'C' {
		stack = strings.ReplaceAll(stack, "/", `\`)
	}
	s.Report = s.names.Replace(s.oneOf(
		"Login crashes for people whose «group» was deleted.",
		"Some customers get a 500 when they log in. It began on Tuesday, and most are fine.",
		"A customer cannot sign in any more. Support says that an admin tidied up old things last week.",
		"POST /login returns 500 for one «user». Fix the root cause, please.",
	) + "\n\nTypeError: Cannot read properties of null (reading '«field»')\n" + stack)
}

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
