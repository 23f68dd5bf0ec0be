package node

import "raftlist/transport/resp"

func serveWeb(Config, *frontend, *resp.Server, func(error)) (stop func(), err error) {
	return func() {}, nil
}
