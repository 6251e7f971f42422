package config

// Agents limits the agents that work beside the main one.
type Agents struct {
	Subagents    int // at once, in one call
	BoardWorkers int
}

func defaultAgents() Agents { return Agents{Subagents: 3, BoardWorkers: 2} }

func (a *Agents) fields() []field {
	return []field{
		{"delegation.max_parallel", intValue{&a.Subagents, 1, 32}, "subagents that work at once"},
		{"kanban.workers", intValue{&a.BoardWorkers, 0, 32}, "board tasks that the gateway works on at once"},
	}
}
