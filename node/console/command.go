package console

import (
	"errors"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/web/api"
)

// ask runs a command that only reads, and returns the items of its reply in order.
func (v view) ask(db int, args ...string) (items []reply.Item, err error) {
	var out reply.Writer
	if done, _ := v.machine.ReadLocally(opOf(db, args), v.now, &out); done == 0 {
		return nil, api.ErrNoSuchOp
	}
	return itemsOf(out.Bytes())
}

func opOf(db int, args []string) entry.Ops {
	command := entry.Command{DB: db}
	for _, arg := range args {
		command.Args = append(command.Args, []byte(arg))
	}
	return entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{command}})
}

// itemsOf leaves out the starts of arrays, and turns an error reply into an error.
func itemsOf(rendered []byte) (items []reply.Item, err error) {
	for len(rendered) > 0 {
		var item reply.Item
		switch item, rendered = reply.Next(rendered); item.Kind {
		case '-':
			return nil, errors.New(api.Readable(string(item.Text), ""))
		case '*':
		default:
			items = append(items, item)
		}
	}
	return items, nil
}
