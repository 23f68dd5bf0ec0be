package script

import "raftlist/fsm/script/lua"

func jsonLibrary() *lua.Table { return lua.Library(nil, nil) }
