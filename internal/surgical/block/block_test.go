package block_test

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/surgical/block"
)

func TestDeclared(t *testing.T) {
	for line, want := range map[string]string{
		"func (s *Server) Serve(l Listener) error {": "Serve",
		"export default async function load(req) {":  "load",
		"export const load = async (req) => {":       "load",
		"module.exports.load = function () {":        "load",
		"  load: async (req) => {":                   "load",
		"  public static List<Row> load(int id) {":   "load",
		"pub(crate) async fn load<T>(id: T) {":       "load",
		"  def self.load(id)":                        "load",
		`CREATE TABLE IF NOT EXISTS public."Team" (`: "Team",
		"LIMIT = 3":                        "LIMIT",
		"const { a, b } = require('c');":   "",
		"router.get('/a', (req, res) => {": "",
		"describe('load', () => {":         "",
		"if (load(a)) {":                   "",
		"  type: String,":                  "",
		"// func load()":                   "",
	} {
		if got, _ := block.Declared(line); got != want {
			t.Errorf("%q declares %q, want %q", line, got, want)
		}
	}
}

func TestALongClassIsSplitIntoMethodsWithTheirComments(t *testing.T) {
	body := strings.Repeat("        step()\n", 20)
	lines := strings.Split("class A:\n    # Why.\n    @cached\n    def one(self):\n"+body+"\n    def two(self):\n"+body, "\n")
	want := []block.Block{
		{Start: 0, End: 1, Head: 0, Name: "A", Sort: block.Type},
		{Start: 1, End: 24, Head: 3, Name: "one", Sort: block.Function},
		{Start: 25, End: 46, Head: 25, Name: "two", Sort: block.Function},
	}
	if got := block.Split(lines); len(got) != len(want) || [3]block.Block(got) != [3]block.Block(want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
