package node

import "raftlist/transport/resp"

func offerMembership(*resp.Server, *frontend) {}
