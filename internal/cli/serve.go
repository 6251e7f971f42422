package cli

import (
	"context"
	"net"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/api"
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/web"
)

type serveFlags struct {
	listen         string
	hosts, origins []string
	turns          int
	options        app.APIOptions

	dashboard, noOpen bool
	mayJoin           bool // a server that is running already will do
}

func serveCommand(c *console) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the dashboard, and the agent to OpenAI's clients and Hermes's",
		Example: `  assay serve
  assay serve --listen 127.0.0.1:9000 --workspace ~/site
  export OPENAI_BASE_URL=http://127.0.0.1:8642/v1 OPENAI_API_KEY=$(assay serve key)`,
		Args: noSubcommand,
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error { return f.serve(ctx, c, a) }),
	}
	f.register(cmd)
	cmd.AddCommand(&cobra.Command{
		Use: "key", Short: "Print the API's key, making one if there is none", Example: "  assay serve key",
		Args: arguments(0, 0),
		RunE: withHome(func(ctx context.Context, home app.Home, _ []string) error {
			key, err := home.APIKey(ctx)
			if err != nil {
				return err
			}
			return c.report(key, func() { c.printf("%s", key.Value) })
		}),
	})
	return cmd
}

func (f *serveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8642", "listen on this `HOST:PORT`")
	flags.StringVar(&f.options.Workspace, "workspace", "", "work in this `FOLDER`, in place of ~/.local/share/assay/api")
	flags.BoolVarP(&f.options.Yes, "yes", "y", false, "answer yes to approvals; lifts no other guard")
	flags.IntVar(&f.turns, "max-concurrent", 8, "take at most `N` turns at once")
	flags.StringSliceVar(&f.hosts, "allow-host", nil, "answer to these host `NAMES`, besides localhost and addresses")
	flags.StringSliceVar(&f.origins, "allow-origin", nil, "let the pages of these `ORIGINS` call it from a browser")
}

func (f *serveFlags) serve(ctx context.Context, c *console, a *app.App) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	if f.turns < 1 || f.turns > 1000 {
		return app.Usagef("", "--max-concurrent must be from 1 to 1000, not %d", f.turns)
	}
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil || f.listen == "" {
		return app.Usagef("Give HOST:PORT, such as 127.0.0.1:8642.", "--listen: %q is not an address of this machine", f.listen)
	}
	key, err := a.Home.APIKey(ctx)
	if err != nil {
		return err
	}
	if f.mayJoin && address.Port != 0 && web.IsServed(ctx, originOf(address), key.Value) {
		return f.offerLink(c, originOf(address), key.Value, false)
	}
	if err := warnOfExposure(c, key, address); err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(f.listen)
	gate, err := api.NewGate(key.Value, append(f.hosts, host), f.origins)
	if err != nil {
		return err
	}
	f.options.News, f.options.Trouble = c.news, c.notice
	desk, err := a.OpenAPI(ctx, f.options)
	if err != nil {
		return err
	}
	defer desk.Close()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return &app.Problem{Cause: err.Error(), Advice: "Stop what listens there, or choose another address with --listen."}
	}
	defer listener.Close()
	if warning := a.AuditWarning(); warning != "" {
		c.notice(warning)
	}
	server, view := api.New(desk, gate, api.Options{Version: version(), Turns: f.turns}), desk.Dashboard()
	defer view.Close()
	web.Mount(ctx, server, view, key.Value)
	if err := f.announce(c, listener.Addr().(*net.TCPAddr), desk.Workspace, key); err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

// announce prints a link that logs in only if asked to, since a service's output goes to a log.
func (f *serveFlags) announce(c *console, address *net.TCPAddr, workspace string, key app.APIKey) error {
	if f.dashboard {
		return f.offerLink(c, originOf(address), key.Value, true)
	}
	serving := struct {
		URL       string `json:"url"`
		Workspace string `json:"workspace"`
		Dashboard string `json:"dashboard"`
	}{"http://" + address.String() + "/v1", workspace, originOf(address) + web.Root}
	return c.report(serving, func() {
		c.printf("Serving %s, and working in %s. The key is %s: `assay serve key` prints it.", serving.URL, serving.Workspace, key.Name)
		c.progress("The dashboard is at " + serving.Dashboard + ", and `assay dashboard` logs in to it.")
	})
}

func warnOfExposure(c *console, key app.APIKey, address *net.TCPAddr) error {
	const advice = "Whoever guesses it can run commands. Set a long random one, or remove it and Assay makes one."
	switch weakness, local := key.Weakness(), address.IP.IsLoopback(); {
	case key.Value == "":
		return app.Usagef(advice, "%s is blank", key.Name)
	case weakness != "" && !local:
		return app.Usagef(advice, "%s %s, so Assay will not serve other machines with it", key.Name, weakness)
	case weakness != "":
		c.notice(key.Name + " " + weakness + ". " + advice)
	case !local:
		c.notice("Other machines can reach this address, and plain HTTP shows the key to the network. Put TLS or a private network in front of it.")
	}
	return nil
}
