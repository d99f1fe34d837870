from tests.support.postgres import postgres as postgres
from tests.support.stores import backend as backend
from tests.support.stores import empty_site as empty_site
from tests.support.stores import site as site
from tests.support.stores import store as store
