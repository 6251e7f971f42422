package gepa

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"
)

type table struct {
	Pool          Pool
	Before, After []float64
}

type merge struct {
	Triple
	Parts []string
}

type answer struct {
	Front, Pruned Front
	Weights       []int
	Accepts       bool
	Merges        []merge
}

// randomTable has scores in halves, quarters or eighths, which add up exactly in both languages.
func randomTable(random *rand.Rand) table {
	levels, cases := 1<<random.IntN(4), 1+random.IntN(12)
	scores := func(n int) []float64 {
		row := make([]float64, n)
		for i := range row {
			row[i] = float64(random.IntN(levels+1)) / float64(levels)
		}
		return row
	}
	pool := Pool{{Parts: make([]string, 1+random.IntN(4)), Scores: scores(cases)}}
	for i := range random.IntN(16) {
		child := Candidate{Parents: []int{random.IntN(i + 1)}, Scores: scores(cases)}
		if other := random.IntN(i + 1); other != child.Parents[0] && random.IntN(5) == 0 {
			child.Parents = append(child.Parents, other)
		}
		child.Parts = slices.Clone(pool[child.Parents[0]].Parts)
		child.Parts[random.IntN(len(child.Parts))] = fmt.Sprint("text ", random.IntN(6))
		pool = append(pool, child)
	}
	return table{pool, scores(3), scores(3)}
}

// leftOnTies is a source with which Merge settles a tie as the script's does.
type leftOnTies struct{}

func (leftOnTies) Uint64() uint64 { return 0 }

func (t table) answer() answer {
	a := answer{t.Pool.Front(), t.Pool.Pruned(), t.Pool.Weights(), Accepts(t.Before, t.After), []merge{}}
	for _, triple := range t.Pool.Mergeable() {
		a.Merges = append(a.Merges, merge{triple, t.Pool.Assemble(t.Pool.Merge(rand.New(leftOnTies{}), triple))})
	}
	return a
}

func TestAgreesWithThePythonPackage(t *testing.T) {
	python := os.Getenv("ASSAY_GEPA_PYTHON")
	if python == "" {
		t.Skip("set ASSAY_GEPA_PYTHON to a Python that has the gepa package")
	}
	random, tables := rand.New(rand.NewPCG(1, 2)), make([]table, 1000)
	var input, complaints bytes.Buffer
	for i := range tables {
		tables[i] = randomTable(random)
		if err := json.NewEncoder(&input).Encode(tables[i]); err != nil {
			t.Fatal(err)
		}
	}
	oracle := exec.Command(python, "testdata/oracle.py")
	oracle.Stdin, oracle.Stderr = &input, &complaints
	output, err := oracle.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	answers, pruned, accepted, merges := json.NewDecoder(bytes.NewReader(output)), 0, 0, 0
	for i, table := range tables {
		var want answer
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := table.answer(); !reflect.DeepEqual(got, want) {
			t.Fatalf("table %d: %+v\n got %+v\nwant %+v", i, table, got, want)
		}
		if merges += len(want.Merges); !reflect.DeepEqual(want.Front, want.Pruned) {
			pruned++
		}
		if want.Accepts {
			accepted++
		}
	}
	t.Logf("%d tables agree: %d were pruned, %d accepted the child, and they had %d merges", len(tables), pruned, accepted, merges)
	if min(pruned, accepted, merges) < 200 {
		t.Error("the tables leave a rule almost untested")
	}
}
