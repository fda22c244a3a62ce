"""`jamwatch xapp`, with the waits between tries cut short, since the simulated day passes in minutes."""

from jamwatch.paging import failures
from jamwatch_cli.main import main
from xapp_sem.notify import outbox

failures.SEND_TIMEOUT_S = 3.0
outbox.LONGEST_RETRY_S = outbox.OFFER_AGAIN_S = 1.0
main()
