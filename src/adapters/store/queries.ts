// The reads that both the store and the history offer.
import { RECORD } from "./values.ts";

export const RUN_BY_ID = `select ${RECORD} from runs where id = ?`;
export const DOCUMENT = `select ${RECORD} from documents where run_id = ? and name = ?`;
export const ACTIONS_OF_RUN = `select ${RECORD} from actions where run_id = ? order by id`;
export const BLOCK_BY_ID = `select ${RECORD} from blocks where id = ?`;
/** Of one workflow, or of all for `null`. */
export const ACTIVE_BLOCKS = `select ${RECORD} from blocks
  where active = 1 and workflow_id = coalesce(?, workflow_id) order by id`;
