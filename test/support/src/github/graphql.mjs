import { graphqlSync } from "graphql";
import { getGraphqlSchema } from "./schemas.mjs";

/** Runs a request against GitHub's schema. Any error is a fault of the request or of the stand-in. */
export function runGraphql(site, { query, variables }) {
  const showActor = (login) => ({
    __typename: login.endsWith("[bot]") ? "Bot" : "User",
    login: login.replace(/\[bot\]$/, ""),
  });
  const showText = ({ id, body, by, edits }) => ({
    ...{ fullDatabaseId: String(id), body, author: showActor(by) },
    viewerDidAuthor: by === site.viewer,
    lastEditedAt: edits.at(-1)?.at,
    editor: edits.length > 0 ? showActor(edits.at(-1).by) : null,
    userContentEdits: connection(edits.toReversed(), ({ by, at }) => ({
      editedAt: at,
      editor: showActor(by),
    })),
  });
  const isVisible = ({ state, by }) => state !== "PENDING" || by === site.viewer;
  const showThread = (item, thread) => ({
    ...thread,
    __typename: "PullRequestReviewThread",
    id: `thread:${item.number}:${item.threads.indexOf(thread)}`,
    ...{ isOutdated: thread.isOutdated ?? false, isResolved: thread.isResolved ?? false },
    comments: connection(
      thread.comments.filter(({ review }) => isVisible(review)),
      (comment) => ({
        ...showText(comment),
        state: comment.review.state === "PENDING" ? "PENDING" : "SUBMITTED",
        pullRequestReview: showText(comment.review),
      }),
    ),
  });
  const showItem = (item) => ({
    ...showText(item),
    __typename: item.head ? "PullRequest" : "Issue",
    title: item.title,
    bodyText: item.body.replace(/<!--.*?-->/gs, ""),
    comments: connection(item.comments, showText),
    reviews: connection(item.reviews.filter(isVisible), (review) => ({
      ...showText(review),
      state: review.state,
      authorCanPushToRepository: site.canPush(review.by),
    })),
    reviewThreads: connection(item.threads, (thread) => showThread(item, thread)),
    timelineItems: connection(item.events, ({ type, by, at, name, title }) => ({
      ...{ __typename: type, actor: showActor(by), createdAt: at },
      ...{ label: { name }, currentTitle: title },
    })),
  });

  const rootValue = {
    node({ id }) {
      const [kind, number, thread] = id.split(":");
      const item = site.items[number - 1];
      return kind === "thread" ? showThread(item, item.threads[thread]) : showItem(item);
    },
    markPullRequestReadyForReview({ input }) {
      site.change(site.items[input.pullRequestId.split(":")[1] - 1], { draft: false });
      return {};
    },
  };
  return graphqlSync({
    schema: getGraphqlSchema(),
    source: query,
    variableValues: variables,
    rootValue,
  });
}

function connection(items, show) {
  return ({ first, after }) => {
    if (!(first >= 1 && first <= 100)) throw new Error("`first` must be from 1 to 100.");
    const [start, end] = [Number(after ?? 0), Number(after ?? 0) + first];
    const pageInfo = { hasNextPage: end < items.length, endCursor: String(end) };
    return { nodes: items.slice(start, end).map(show), pageInfo };
  };
}
