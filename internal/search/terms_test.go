package search

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func TestTerms(t *testing.T) {
	for query, want := range map[string]string{
		"How do I deploy the Site? Deploy!": "deploy site",
		"to be":                             "to be",
		"read_file(./a-b.go)":               "read file b go",
		"提取发票 pdf":                          "提取 取发 发票 pdf",
		"猫":                                 "猫",
		`"*()`:                              "",
	} {
		if got := strings.Join(Terms(query), " "); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
	var long strings.Builder
	for i := range 10 * MaxTerms {
		fmt.Fprintf(&long, "w%d ", i)
	}
	if n := len(Terms(long.String())); n != MaxTerms {
		t.Errorf("a long query has %d terms", n)
	}
}

func TestQueriesAgainstFTS5(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	const create = "CREATE VIRTUAL TABLE t USING fts5(text, tokenize='" + Tokenizer + "'); INSERT INTO t VALUES (?)"
	if _, err := db.Exec(create, Indexable("Deploying the café: 从发票中提取金额")); err != nil {
		t.Fatal(err)
	}
	count := func(query string) (n int) {
		if err := db.QueryRow("SELECT count(*) FROM t WHERE t MATCH ?", Match(Terms(query))).Scan(&n); err != nil {
			t.Fatalf("%q: %v", query, err)
		}
		return n
	}
	for query, want := range map[string]int{"deployed": 1, "CAFE": 1, "发票": 1, "票发": 0, "rocket NOT deploy": 1, "dep*": 0} {
		if got := count(query); got != want {
			t.Errorf("%q matches %d rows, want %d", query, got, want)
		}
	}
	syntax := []string{`"`, "*", "(", ")", ":", "^", "-", "+", "{", " ", "NEAR", "NOT", "\x00", "\xff", "\u0301", "界"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		query := "deploy "
		for range 6 {
			query += syntax[random.IntN(len(syntax))]
		}
		if count(query) != 1 {
			t.Errorf("%q was read as syntax", query)
		}
	}
}

func TestIsEveryday(t *testing.T) {
	for word, want := range map[string]bool{
		"files": true, "making": true, "created": true, "the": true, "42": true, "x": true,
		"404": false, "s3": false, "postgres": false, "deploying": false, "猫": false,
	} {
		if IsEveryday(word) != want {
			t.Errorf("IsEveryday(%q) is not %v", word, want)
		}
	}
}
