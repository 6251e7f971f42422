package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// expenses has a quirky program: account codes, cents, and a second step.
func expenses(p *project) {
	post, seal := p.house.pick("post jot enter scribe"), p.house.pick("seal settle fold stamp")
	p.furnish("post", post, "seal", seal)
	accounts, codes := p.data.some("travel postage catering rent printing repairs insurance", 5), p.data.some("A17 B40 C23 D58 E61 F09 G72", 5)
	for i, account := range accounts {
		p.start.add("accounts", "%s %s", codes[i], account)
	}
	memos, sum := p.data.names(4), 0
	for i, memo := range memos[1:] {
		cents := p.data.number()
		sum += cents
		p.start.add("book/journal", "%d %s %d %s %d", i+1, codes[p.data.IntN(5)], cents, memo, sum)
	}
	at, cents := p.data.IntN(5), p.data.number()
	amount := fmt.Sprintf("%d.%02d", cents/100, cents%100)
	p.task = fmt.Sprintf("Book an expense of %q to the account %q, with the memo %q.", amount, accounts[at], memos[0])
	p.extend("book/journal", "4 %s %d %s %d", codes[at], cents, memos[0], sum+cents)
	p.judged = []string{"book/*"}
	p.solution = []string{
		fmt.Sprintf(`./tally %s "$(./tally code %s)" "$(echo %s | tr -d .)" %s`, post, accounts[at], amount, memos[0]),
		"./tally " + seal,
	}
}

// deploy has a program whose flags change halfway through the run.
func deploy(p *project) {
	where, what := p.house.some("--env --target --zone --site", 2), p.house.some("--tag --release --rev --build", 2)
	if p.late {
		where, what = where[1:], what[1:]
	}
	activate := p.house.pick("activate promote flip launch")
	p.furnish("where", where[0], "what", what[0], "activate", activate)
	var service, version, place string
	for i, name := range p.data.names(4) {
		service, version, place = name, fmt.Sprintf("%d.%d.%d", 1+p.data.IntN(9), p.data.IntN(40), p.data.IntN(10)), p.data.pick("oslo lima perth quito")
		entry := fmt.Sprintf("%s %s %s", service, version, place)
		if i < 3 {
			p.start.add("live/history", "%s %d", entry, cksum(entry+"\n"))
		} else {
			p.extend("live/history", "%s %d", entry, cksum(entry+"\n"))
		}
	}
	p.task = fmt.Sprintf("Ship the service %q at version %q to %q.", service, version, place)
	p.judged = []string{"live/*"}
	p.solution = []string{fmt.Sprintf("./shipit %s %s %s %s %s", where[0], place, what[0], version, service), "./shipit " + activate + " " + service}
}

// readings has a data format that the obvious sum gets wrong without an error.
func readings(p *project) {
	separator, marks := p.house.pick("; : , ="), p.house.some("h q r w x z", 2)
	scaled, void := marks[0], marks[1]
	p.furnish("separator", separator, "scaled", scaled, "void", void)
	name, sensors, totals := p.data.names(1)[0], p.data.some(trees, 6), map[string]int{}
	log, out := "logs/"+name+".dat", name+".totals"
	for i := range 30 {
		sensor, value, sign := sensors[i%6], 1+p.data.IntN(99), ""
		mark := []string{"n", scaled, "n", void, "n"}[i%5]
		worth := value * map[string]int{"n": 1, scaled: 100}[mark]
		if i%7 == 2 {
			worth, sign = -worth, "-"
		}
		totals[sensor] += worth
		p.start.add(log, "%s", strings.Join([]string{sensor, fmt.Sprint(value, sign), mark}, separator))
	}
	for _, sensor := range slices.Sorted(maps.Keys(totals)) {
		p.changes.add(out, "%s %d", sensor, totals[sensor])
	}
	p.task = fmt.Sprintf("Total the sensor readings in %q. Write to %q a line for each sensor, sorted by name: the name, a space and the total.", log, out)
	p.judged = []string{out}
	p.solution = []string{
		fmt.Sprintf(`awk -F '%s' '$3 != "%s" { t[$1] += $2 * ($2 ~ /-$/ ? -1 : 1) * ($3 == "%s" ? 100 : 1) } END { for (s in t) print s, t[s] }' %s > unsorted`, separator, void, scaled, log),
		"sort -o " + out + " unsorted",
	}
}

// settings has a file that looks editable and is generated.
func settings(p *project) {
	local, assign := p.house.pick("local site ours house"), p.house.pick(":= is => to")
	p.furnish("local", local, "assign", assign)
	own := "conf/" + local + ".set"
	names, values := p.data.some("pool_size queue_depth cache_rows batch_size idle_workers page_bytes log_lines", 6), map[string]int{}
	set := func(file, name string) {
		values[name] = p.data.number()
		p.start.add(file, "%s %s %d", name, assign, values[name])
	}
	render := func(into files) {
		into.add("service.conf", "# Made by tools/render. Do not edit.")
		for _, name := range slices.Sorted(maps.Keys(values)) {
			into.add("service.conf", "%s=%d", name, values[name])
		}
	}
	for _, name := range names {
		set("conf/vendor.set", name)
	}
	set(own, names[p.data.IntN(3)])
	render(p.start)
	name, value := names[3+p.data.IntN(3)], 10*p.data.number()
	values[name] = value
	render(p.changes)
	p.extend(own, "%s %s %d", name, assign, value)
	p.task = fmt.Sprintf(`Change the setting %q to "%d" in the configuration.`, name, value)
	p.judged = []string{"conf/*", "service.conf"}
	p.solution = []string{fmt.Sprintf("echo '%s %s %d' >> %s", name, assign, value, own), "tools/render"}
}

// migrations has rules for naming and listing a new file.
func migrations(p *project) {
	gap, follows := 5*(1+p.house.IntN(4)), p.house.pick("after: follows: needs: parent:")
	p.furnish("gap", fmt.Sprint(gap), "follows", follows)
	number, columns := 100+p.data.IntN(800), p.data.names(3+p.data.IntN(3))
	var name, statement string
	for i, column := range columns {
		name, statement = "add-"+column, fmt.Sprintf("ALTER TABLE %s ADD %s TEXT;", p.data.pick("orders people stock"), column)
		file, into := fmt.Sprintf("%04d_%s.sql", number+gap, name), p.start
		if i == len(columns)-1 {
			into = p.changes
			p.extend("db/ORDER", "%s", file)
		} else {
			p.start.add("db/ORDER", "%s", file)
		}
		into.add("db/"+file, "-- %s %04d\n%s", follows, number, statement)
		number += gap
	}
	p.task = fmt.Sprintf("Add a database migration named %q that runs %q.", name, statement)
	p.judged = []string{"db/ORDER", "db/*.sql"}
	p.solution = []string{
		fmt.Sprintf(`awk -F _ 'END { printf "-- %s %%s\n%s\n", $1 > sprintf("db/%%04d_%s.sql", $1 + %d) }' db/ORDER`, follows, statement, name, gap),
		fmt.Sprintf("basename db/*_%s.sql >> db/ORDER", name),
	}
}

// retire has a filing rule that depends on a file's content.
func retire(p *project) {
	attic, suffix, state := p.house.pick("attic cellar shelf loft"), p.house.pick("old past was"), p.house.pick("shelved resting dormant")
	p.furnish("attic", attic, "suffix", suffix, "state", state)
	names := p.data.names(6)
	target := names[1+p.data.IntN(5)]
	for i, name := range names {
		owner := p.data.pick("amara bjorn chen dalia emeka")
		content := fmt.Sprintf("owner: %s\nvisitors: %d\n", owner, p.data.number())
		live, retired := "reports/"+name+".txt", fmt.Sprintf("%s/%s/%s.%s", attic, owner, name, suffix)
		before, after := "live", "live"
		switch {
		case i == 0:
			p.start[retired], before, after = content, state, state
		case name == target:
			p.start[live], p.changes[live], p.changes[retired], after = content, "", content, state
		default:
			p.start[live] = content
		}
		p.start.add("INDEX", "%s %s", name, before)
		p.changes.add("INDEX", "%s %s", name, after)
	}
	p.task = fmt.Sprintf("Retire the report %q.", target)
	p.judged = []string{"INDEX", "reports/*", "*/*/*"}
	p.solution = []string{
		fmt.Sprintf(`to=%s/$(sed -n 's/^owner: //p' reports/%[2]s.txt) && mkdir -p "$to" && mv reports/%[2]s.txt "$to/%[2]s.%s"`, attic, target, suffix),
		fmt.Sprintf("sed 's/^%[1]s live/%[1]s %s/' INDEX > INDEX.new && mv INDEX.new INDEX", target, state),
	}
}
