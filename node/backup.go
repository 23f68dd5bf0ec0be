package node

import "raftlist/transport/resp"

func offerBackup(*resp.Server, *frontend) {}
